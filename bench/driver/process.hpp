#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace bench {

struct finished_program {
  std::string output;
  double peak_bytes = 0; ///< of resident memory; at least the size of the caller's heap
};

/// Runs a program with some `NAME=value` added to its environment. Throws if it fails.
finished_program run_program(std::vector<std::string> command, std::vector<std::string> environment = {});

/// Resolves a path from this program's folder.
std::string beside_this_program(const std::filesystem::path& path);

} // namespace bench
