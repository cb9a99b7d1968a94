#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stand_in {

/// An entry, as host code.
struct kernel {
  std::string name;
  void (*run_thread)(const std::uint64_t* parameters) = nullptr;
  std::vector<bool> is_pointer; ///< for each parameter
  unsigned min_group = 1, max_group = 1024;
  std::vector<std::size_t> shared_sizes; ///< of its module's variables in shared memory
};

/// Shared memory has addresses of its own, in which variables are far apart.
inline constexpr int shared_offset_bits = 20;
constexpr std::uint64_t shared_address(std::size_t variable) { return (variable + 1) << shared_offset_bits; }

} // namespace stand_in
