#include "driver/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace bench {

finished_program run_program(std::vector<std::string> command, std::vector<std::string> environment) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  const pid_t child = fork(); // posix_spawn would count this program's peak memory as the child's
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    for (std::string& setting : environment) putenv(setting.data());
    execv(command[0].c_str(), arguments.data());
    std::perror(command[0].c_str());
    _exit(127);
  }
  close(ends[1]);

  std::string output;
  char chunk[1 << 16];
  for (ssize_t count = 0; (count = read(ends[0], chunk, sizeof chunk)) > 0;) output.append(chunk, count);
  close(ends[0]);

  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  if (WIFSIGNALED(status))
    throw std::runtime_error(command[0] + " ended on signal " + std::to_string(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0)
    throw std::runtime_error(command[0] + " exited with status " + std::to_string(WEXITSTATUS(status)));
  return {std::move(output), 1024.0 * usage.ru_maxrss};
}

std::string beside_this_program(const std::filesystem::path& path) {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / path).lexically_normal();
}

} // namespace bench
