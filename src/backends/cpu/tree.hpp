#pragma once

#include "backends/cpu/executor.hpp"

namespace ferry::detail::cpu {

/// Reduces a stream of values by pairing neighbours, level by level, so that the result does not depend on
/// how the stream is cut. Each level is a buffer that is halved into the next whenever it fills.
class reduction_tree {
public:
  /// For streams of at most `most` values.
  reduction_tree(const command& launch, index_t most);

  /// Where the next values of a level go, and how many fit there.
  std::byte* space(int level = 0) const { return at(level, counts_[level]); }
  index_t room(int level = 0) const { return capacity(level) - counts_[level]; }

  /// Takes `count` values from `space`; the levels below must be empty. A failure counts as that of `item`,
  /// and gives false.
  bool add(index_t count, index_t item, int level = 0);

  /// Writes the total to `out`, and starts a new stream.
  bool finish(std::byte* out, index_t item);

  /// Starts a new stream.
  void clear();

private:
  static constexpr int max_levels = 64;

  index_t capacity(int level) const;
  std::size_t lay_out();
  std::byte* at(int level, index_t position) const;
  bool halve(int level, index_t item);

  std::size_t value_size_;
  index_t most_, block_;
  int top_ = 0; ///< the highest level in use
  index_t counts_[max_levels];
  std::size_t offsets_[max_levels];
  scratch<16 << 10> levels_;
  executor combiner_;
};

} // namespace ferry::detail::cpu
