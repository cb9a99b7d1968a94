// ferry: shows this machine's devices and kernel cache, and compiles a program's kernels without running it.
#include "ferry/commands.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>

int main(int argc, char** argv) try {
  using namespace ferry::tool;
  CLI::App app(
      "Shows this machine's devices and kernel cache, and compiles a program's kernels without running it.",
      "ferry");
  app.set_version_flag("--version", FERRY_VERSION);
  app.require_subcommand(1);
  app.failure_message(CLI::FailureMessage::help);
  app.add_subcommand("devices", "List the devices, and say why each back end that is absent is absent")
      ->callback(list_devices);

  std::string program, target = "cpu", folder = ".", output;
  std::vector<std::string> targets;
  const char* target_help = "cpu, cpu:avx2, cuda:sm_90, hip:gfx942, opencl, spirv or the like";
  const auto add_command = [&](const char* name, const char* help) {
    CLI::App* command = app.add_subcommand(name, help);
    command->add_option("program", program, "A program or a shared library that ferry++ has built")
        ->required();
    return command;
  };

  CLI::App* command =
      add_command("explain", "Show each kernel's vector width, and its gathers, checks and exits by line");
  command->add_option("--target", target, target_help)->capture_default_str();
  command->callback([&] { explain(program, target); });

  command = add_command("emit", "Write a file for each kernel. The device need not be present");
  command->add_option("--target", target, target_help)->required();
  command->add_option("-o,--output", folder, "The folder for the files")->capture_default_str();
  command->callback([&] { emit(program, target, folder); });

  command = add_command("precompile", "Embed finished code, so that the program ships without the compiler");
  command->add_option("--target", targets, std::string(target_help) + "; `cpu` is every CPU, and the default")
      ->delimiter(',');
  command->add_option("-o,--output", output, "Write a copy, and leave the program as it is");
  command->callback([&] { precompile(program, targets, output); });

  CLI::App* cache = app.add_subcommand("cache", "Show the size and the contents of the kernel cache");
  const CLI::App* clear = cache->add_subcommand("clear", "Empty it");
  cache->callback([&] { clear->parsed() ? clear_cache() : show_cache(); });
  CLI11_PARSE(app, argc, argv);
} catch (const std::exception& problem) {
  std::fflush(stdout);
  std::fprintf(stderr, "ferry: %s\n", problem.what());
  return 1;
}
