#pragma once

#include "runtime/backend.hpp"

namespace ferry::detail::cpu {

/// Memory that starts on a cache line. Large blocks are backed by huge pages.
memory_block allocate_memory(std::size_t bytes, std::size_t alignment, bool zeroed);
void release_memory(const memory_block& block) noexcept;

} // namespace ferry::detail::cpu
