#include "batch.hpp"

#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace fuzz {
namespace {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  const std::ifstream in(path);
  if (!in) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream text;
  text << in.rdbuf();
  return text.str();
}

/// Runs a program with all its output in `log`, and gives its wait status.
int execute(std::vector<std::string> arguments, const fs::path& log) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error || waitpid(child, &status, 0) < 0)
    throw std::system_error(error ? error : errno, std::generic_category(), "cannot run " + arguments[0]);
  return status;
}

/// One of the harness's files, without its references to the others.
std::string pasted(const char* name) {
  std::istringstream lines(read_file(fs::path(FUZZ_SOURCE_DIR) / name));
  std::string text;
  for (std::string line; std::getline(lines, line);)
    if (!line.starts_with("#include \"") && line != "#pragma once") text += line + "\n";
  return text;
}

} // namespace

std::string flags_for(int level) { return "-O" + std::to_string(level) + " -ffp-contract=off -w"; }

std::string batch_source(const std::vector<kernel>& kernels, bool by_seed) {
  std::string text = "#include \"harness.hpp\"\nusing namespace fuzz;\n";
  for (std::size_t at = 0; at < kernels.size(); ++at)
    text += "\n" + print(kernels[at], by_seed ? kernels[at].seed : at);
  return text;
}

std::string standalone_source(const kernel& k, const std::string& heading) {
  return "// " + heading +
         "\n// The kernel is at the end. FUZZ_HOST_ONLY=1 runs only the host loop, for sanitizers.\n" +
         pasted("host_item.hpp") + pasted("host_item.cpp") + pasted("harness.hpp") + pasted("dice.hpp") +
         pasted("trial.cpp") + pasted("run_cases.cpp") + "\nusing namespace fuzz;\n\n" + print(k, k.seed);
}

void write_file(const fs::path& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

workshop::workshop() {
  std::string name = fs::temp_directory_path() / "ferry-fuzz-XXXXXX";
  if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  folder_ = name;
}

workshop::~workshop() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string workshop::build(const std::string& source, int level) const {
  write_file(folder_ / "batch.cpp", source);
  std::vector<std::string> command{FUZZ_COMPILER,   folder_ / "batch.cpp", FUZZ_HARNESS, "-I",
                                   FUZZ_SOURCE_DIR, "-fuse-ld=lld",        "-o",         folder_ / "batch"};
  std::istringstream flags(flags_for(level));
  for (std::string flag; flags >> flag;) command.push_back(flag);
  return execute(command, folder_ / "log") == 0 ? "" : "ferry++ failed:\n" + read_file(folder_ / "log");
}

batch_result workshop::run(const std::string& cpu, bool stop_at_first) const {
  const int status = execute(
      {"env", "FERRY_CPU=" + cpu, folder_ / "batch", stop_at_first ? "--first" : "--apart"}, folder_ / "log");
  batch_result result;
  result.skipped = WIFEXITED(status) && WEXITSTATUS(status) == 77;
  const std::string log = read_file(folder_ / "log"), prefix = "kernel ", marker = " failed: ";
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(" kernels, ") != std::string::npos) result.summary = line;
    const std::size_t at = line.find(marker);
    if (!line.starts_with(prefix) || at == std::string::npos) continue;
    result.failures.push_back({std::stoull(line.substr(prefix.size())), line.substr(at + marker.size())});
  }
  if (status != 0 && !result.skipped && result.failures.empty())
    throw std::runtime_error("a batch failed outside its kernels:\n" + log);
  return result;
}

} // namespace fuzz
