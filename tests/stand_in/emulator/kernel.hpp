#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace stand_in {

/// Shared memory has addresses of its own, in which the variables are far apart.
struct shared_variable {
  std::uint64_t start, size;
};
inline constexpr int shared_offset_bits = 20;

/// Gives the address of device memory for a variable in constant memory, by its name and its size.
using constant_placer = std::function<std::uint64_t(const std::string&, std::size_t)>;

/// An entry, as host code.
struct kernel {
  std::string name;
  void (*run_thread)(const std::uint64_t* parameters) = nullptr;
  std::vector<bool> is_pointer; ///< for each parameter
  unsigned min_group = 1, max_group = 1024;
  std::vector<shared_variable> shared; ///< of its whole module
};

} // namespace stand_in
