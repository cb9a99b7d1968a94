// ferry: shows the devices of this machine, and the code that a program's kernels become.
#include "ferry/commands.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>

int main(int argc, char** argv) try {
  CLI::App app("Shows the devices of this machine, and the code that a program's kernels become.", "ferry");
  app.set_version_flag("--version", FERRY_VERSION);
  app.require_subcommand(1);
  app.failure_message(CLI::FailureMessage::help);
  app.add_subcommand("devices", "List the devices, and say why each back end that is absent is absent")
      ->callback(ferry::tool::list_devices);

  std::string program, target, folder = ".";
  CLI::App* emit = app.add_subcommand("emit", "Write a file for each kernel. The device need not be present");
  emit->add_option("program", program, "A program or a shared library that ferry++ has built")->required();
  emit->add_option("--target", target, "cpu, cpu:avx2, cuda:sm_90, hip:gfx942, opencl, spirv or the like")
      ->required();
  emit->add_option("-o,--output", folder, "The folder for the files")->capture_default_str();
  emit->callback([&] { ferry::tool::emit(program, target, folder); });
  CLI11_PARSE(app, argc, argv);
} catch (const std::exception& problem) {
  std::fflush(stdout);
  std::fprintf(stderr, "ferry: %s\n", problem.what());
  return 1;
}
