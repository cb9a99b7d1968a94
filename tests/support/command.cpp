#include "support/command.hpp"

#include <fcntl.h>
#include <set>
#include <spawn.h>
#include <string_view>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace support {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t k = 0; k < words.size(); ++k) pointers[k] = words[k].data();
  return pointers;
}

} // namespace

outcome run(std::vector<std::string> arguments, std::vector<std::string> settings) {
  settings.emplace_back("FERRY_CACHE_DIR=/dev/null");
  for (char** variable = environ; *variable; ++variable)
    if (!std::string_view(*variable).starts_with("FERRY_")) settings.emplace_back(*variable);

  std::set<std::string> names; // the first of each counts
  std::erase_if(settings, [&](const std::string& setting) {
    return !names.insert(setting.substr(0, setting.find('='))).second;
  });

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child = 0;
  const int problem = posix_spawnp(&child, arguments[0].c_str(), &actions, nullptr,
                                   pointers_to(arguments).data(), pointers_to(settings).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string output;
  char buffer[4096];
  for (ssize_t size = 0; (size = read(ends[0], buffer, sizeof buffer)) > 0;) output.append(buffer, size);
  close(ends[0]);
  if (problem != 0) throw std::system_error(problem, std::generic_category(), arguments[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output};
}

} // namespace support
