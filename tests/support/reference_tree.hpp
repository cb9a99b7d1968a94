#pragma once

#include <vector>

namespace support {

/// The tree of a reduction: neighbours are paired level by level, and an odd value at the end moves up.
template <class T, class Op>
T reference_tree(std::vector<T> level, Op op) {
  for (std::size_t count = level.size(); count > 1; count = (count + 1) / 2)
    for (std::size_t k = 0; k < count; k += 2)
      level[k / 2] = k + 1 < count ? op(level[k], level[k + 1]) : level[k];
  return level.at(0);
}

} // namespace support
