// Sizes and input data of the kernels that are written for a GPU's groups. Every group is full.
#pragma once

#include "harness/noise.hpp"
#include "harness/scale.hpp"

namespace bench::inputs {

inline constexpr int tile = 16, group_size = 256, bins = 256, bytes_per_item = 64;

struct group_matmul {
  scale size;
  int n = size.pick(48, 1024, 4096);
  noise a = noise::integers(n * n, 1, -8, 8), b = noise::integers(n * n, 2, -8, 8);
};

/// Each group adds up its own values, or scans them.
struct group_values {
  scale size;
  int n = size.pick(3 * group_size, 1 << 24, 1 << 29);
  noise values = noise::integers(n, 1, -100, 100);
};

struct histogram {
  scale size;
  int groups = size.pick(2, 1 << 10, 1 << 14), n = groups * group_size * bytes_per_item;
  noise bytes = noise::integers(n, 1, 0, bins - 1);
};

} // namespace bench::inputs
