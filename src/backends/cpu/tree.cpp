#include "backends/cpu/tree.hpp"

#include <algorithm>
#include <bit>

namespace ferry::detail::cpu {
namespace {

/// Small enough that the busy levels stay in the first-level cache.
constexpr std::size_t level_bytes = 4096;

} // namespace

reduction_tree::reduction_tree(const command& launch, index_t most)
    : value_size_(launch.work.result_size), most_(std::bit_ceil(static_cast<std::uint64_t>(most))),
      block_(std::max<index_t>(
          {2, launch.map->compiled.step, index_t(std::bit_floor(level_bytes / value_size_))})),
      levels_(lay_out(), launch.work.result_alignment),
      combiner_(launch, *launch.combine, launch.work.combine) {}

index_t reduction_tree::capacity(int level) const { return std::min(block_, most_ >> level); }

std::size_t reduction_tree::lay_out() {
  std::size_t bytes = 0;
  for (int level = 0; capacity(level) > 0; bytes += capacity(level++) * value_size_) {
    offsets_[level] = bytes;
    counts_[level] = 0;
  }
  return bytes;
}

std::byte* reduction_tree::at(int level, index_t position) const {
  return levels_.data() + offsets_[level] + static_cast<std::size_t>(position) * value_size_;
}

bool reduction_tree::halve(int level, index_t item) {
  const index_t count = counts_[level], pairs = count / 2;
  std::byte* out = at(level + 1, counts_[level + 1]);
  if (count == 0) return true;
  if (!combiner_.combine(at(level, 0), out, pairs, item)) return false;
  if (count % 2) std::memcpy(out + pairs * value_size_, at(level, count - 1), value_size_);
  counts_[level] = 0;
  counts_[level + 1] += count - pairs;
  top_ = std::max(top_, level + 1);
  return true;
}

bool reduction_tree::add(index_t count, index_t item, int level) {
  counts_[level] += count;
  if (count > 0) top_ = std::max(top_, level);
  for (; counts_[level] == block_; ++level)
    if (!halve(level, item)) return false;
  return true;
}

bool reduction_tree::finish(std::byte* out, index_t item) {
  for (int level = 0; level < top_ || counts_[level] > 1; ++level)
    if (!halve(level, item)) return false;
  std::memcpy(out, at(top_, 0), value_size_);
  clear();
  return true;
}

void reduction_tree::clear() {
  std::fill(counts_, counts_ + top_ + 1, 0);
  top_ = 0;
}

} // namespace ferry::detail::cpu
