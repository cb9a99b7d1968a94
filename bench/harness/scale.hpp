// How big a run is, and which part of its result is checked.
#pragma once

#include <cstdint>
#include <vector>

namespace bench {

struct stretch {
  int first, count;
};

struct scale {
  bool small = false; ///< for checking results quickly
  bool large = false; ///< for a GPU with `large_memory`

  int pick(int if_small, int usually, int if_large) const {
    return small ? if_small : large ? if_large : usually;
  }

  /// All of an array, or in a large run both its ends and stretches all through it.
  std::vector<stretch> checked_part(int size) const {
    constexpr int stretches = 512, length = 16;
    if (!large || size <= 16 * stretches * length) return {{0, size}};
    std::vector<stretch> part(stretches);
    // The spacing is no power of two, so the stretches fall in all columns of a grid.
    for (int k = 0; k < stretches; ++k)
      part[k] = {static_cast<int>(std::int64_t{size - length} * k / (stretches - 1)), length};
    return part;
  }
};

/// The arrays of a large row take up to 12 GiB.
inline constexpr std::uint64_t large_memory = std::uint64_t{20} << 30;

} // namespace bench
