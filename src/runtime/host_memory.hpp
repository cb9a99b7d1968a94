#pragma once

#include <cstddef>

namespace ferry::detail {

inline constexpr std::size_t huge_page = 2 << 20;

struct memory_block {
  void* data = nullptr; ///< null when there is no memory
  void* base = nullptr; ///< this and `bytes` are for `release_memory`
  std::size_t bytes = 0;
};

/// Memory that starts on a cache line. Large blocks are backed by huge pages.
memory_block allocate_memory(std::size_t bytes, std::size_t alignment, bool zeroed);
void release_memory(const memory_block& block) noexcept;

} // namespace ferry::detail
