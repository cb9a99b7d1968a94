#pragma once

#include <string>
#include <vector>

namespace bench {

/// Runs a program and gives its standard output. Throws if it fails.
std::string output_of(std::vector<std::string> command);

} // namespace bench
