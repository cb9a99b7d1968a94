#include "runtime/host_memory.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <sys/mman.h>

namespace ferry::detail {
namespace {

constexpr std::size_t cache_line = 64;

/// Arrays that started at the same place in a huge page would compete for the same cache sets.
constexpr std::size_t stagger = 4096 + 5 * cache_line, staggers = 13;

/// A loop of `u = generate(...)` frees a block and asks for the same size. Keeping the last one that was
/// freed saves mapping and clearing it each time. Its first word holds its size.
constinit std::atomic<void*> spare{nullptr};
constexpr std::size_t max_spare = 256 << 20;

std::size_t round_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit * unit; }

std::byte* align_up(void* address, std::size_t unit) {
  const auto value = reinterpret_cast<std::uintptr_t>(address);
  return static_cast<std::byte*>(address) + (round_up(value, unit) - value);
}

void unmap_spare(void* block) {
  if (block) munmap(block, *static_cast<std::size_t*>(block));
}

void* map_huge_pages(std::size_t bytes, bool zeroed) {
  void* kept = spare.exchange(nullptr);
  if (kept && !zeroed && *static_cast<std::size_t*>(kept) == bytes) return kept;
  unmap_spare(kept);

  void* mapped = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  std::byte* start = align_up(mapped, huge_page);
  const auto lead = static_cast<std::size_t>(start - static_cast<std::byte*>(mapped));
  if (lead > 0) munmap(mapped, lead);
  munmap(start + bytes, huge_page - lead);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

} // namespace

memory_block allocate_memory(std::size_t bytes, std::size_t alignment, bool zeroed) {
  alignment = std::max(alignment, cache_line);
  if (bytes < huge_page) {
    void* base = zeroed ? std::calloc(bytes + alignment, 1) : std::malloc(bytes + alignment);
    return {base ? align_up(base, alignment) : nullptr, base, 0};
  }
  static constinit std::atomic<std::size_t> turn{0};
  const std::size_t mapped = round_up(bytes + staggers * stagger + alignment, 64 << 10);
  auto* base = static_cast<std::byte*>(map_huge_pages(mapped, zeroed));
  return {base ? align_up(base + turn++ % staggers * stagger, alignment) : nullptr, base, mapped};
}

void release_memory(const memory_block& block) noexcept {
  if (block.bytes == 0) {
    std::free(block.base);
  } else if (block.bytes > max_spare) {
    munmap(block.base, block.bytes);
  } else {
    *static_cast<std::size_t*>(block.base) = block.bytes;
    unmap_spare(spare.exchange(block.base));
  }
}

} // namespace ferry::detail
