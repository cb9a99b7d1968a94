// Child processes.
#pragma once

#include <string>
#include <vector>

namespace support {

struct outcome {
  int status;         ///< the exit status, or 128 plus the signal
  std::string output; ///< stdout and stderr together
};

/// Runs a program, with `settings` such as "FERRY_THREADS=3" in place of this process's FERRY_* variables.
outcome run(std::vector<std::string> arguments, std::vector<std::string> settings = {});

} // namespace support
