// Each kernel is relaunched over shapes with a large interior, with a small one and with none.
#include "support/oracle.hpp"

#include <algorithm>

using namespace support;

namespace {

constexpr index_t lengths[] = {items, 1, 2, 5, 31, 64, 67, 300};
constexpr ferry::shape<2> planes[] = {{21, 203}, {1, 1}, {1, 200}, {200, 1}, {2, 33}, {9, 7}, {13, 64}};
constexpr ferry::shape<3> boxes[] = {{5, 7, 131}, {1, 1, 1}, {3, 1, 40}, {1, 50, 2}, {40, 3, 1}};

index_t clamped(index_t i, index_t n) { return std::clamp<index_t>(i, 0, n - 1); }

TEST(stencils, clamp_in_one_dimension) {
  for (const index_t n : lengths) {
    const auto in = noise<float>(1, n);
    check_values(ferry::shape(n),
                 [=](index_t i) { return in[clamped(i - 2, n)] - in[i] * in[std::min(i + 1, n - 1)]; });
  }
}

TEST(stencils, remainder_in_one_dimension) {
  for (const index_t n : lengths)
    for (const index_t shift : {index_t(1), n / 2, 3 * n + 1}) {
      const auto in = noise<int>(1, n);
      check_values(ferry::shape(n), [=](index_t i) { return in[(i + shift) % n] - in[(i + n - 1) % n]; });
    }
}

TEST(stencils, mask_in_one_dimension) {
  const auto in = noise<int>(1, 256);
  for (const index_t mask : {255, 63, 1, 0, 0xb7})
    check_vectorized([=](index_t i) { return in[(i - 1) & mask] * 3 + in[(i + 5) & 255]; });
}

TEST(stencils, conditional_and_mirror_in_one_dimension) {
  for (const index_t n : lengths) {
    const auto in = noise<double>(1, n + 1);
    check_values(ferry::shape(n), [=](index_t i) {
      return (i == 0 ? -1.0 : in[i - 1]) + (i + 3 < n ? in[i + 3] : 0.5) * in[std::abs(i - 1)];
    });
  }
}

TEST(stencils, radius_known_only_at_launch) {
  const auto in = noise<int>(1, items);
  for (const int radius : {0, 2, 40, 1100})
    check_vectorized([=](index_t i) {
      int total = 0;
      for (int k = -radius; k <= radius; ++k) total += in[clamped(i + k, in.size())] * (k & 3);
      return total;
    });
}

TEST(stencils, clamp_in_two_dimensions) {
  for (const auto [h, w] : planes) {
    const auto in = noise<std::uint8_t>(1, h, w);
    check_values(ferry::shape(h, w), [=](index_t y, index_t x) {
      int total = 0;
      for (int dy = -1; dy <= 1; ++dy)
        for (int dx = -2; dx <= 2; ++dx) total += in(clamped(y + dy, h), clamped(x + dx, w)) * (dx + dy + 4);
      return std::uint8_t(total / 60);
    });
  }
}

TEST(stencils, remainder_with_int_indices_in_two_dimensions) {
  for (const ferry::shape<2> extents : planes) {
    const int h = static_cast<int>(extents[0]), w = static_cast<int>(extents[1]);
    const auto in = noise<int>(1, h, w);
    check_values(extents, [=](int y, int x) {
      return in((y + h - 1) % h, x) + 2 * in((y + 1) % h, (x + 1) % w) - in(y, (x + w - 1) % w);
    });
  }
}

TEST(stencils, early_return_on_the_rim) {
  for (const auto [h, w] : planes) {
    const auto in = noise<float>(1, h, w);
    check_writes(ferry::shape(h, w), noise<float>(2, h, w), [&](const auto& out) {
      return [=](index_t y, index_t x) {
        if (y == 0 || x == 0 || y == h - 1 || x == w - 1) return;
        out(y, x) = (in(y - 1, x) + in(y + 1, x) + in(y, x - 1) + in(y, x + 1)) / 4;
      };
    });
  }
}

TEST(stencils, triangle_and_checkerboard) {
  for (const auto [h, w] : planes)
    check_writes(ferry::shape(h, w), noise<int>(2, h, w + 1), [](const auto& out) {
      return [=](index_t y, index_t x) {
        if (x <= 9 * y && (x + y) % 2 == 0) out(y, x) += out(y, x + 1);
      };
    });
}

TEST(stencils, mixed_edges_in_three_dimensions) {
  for (const auto [d, h, w] : boxes) {
    const auto in = noise<float>(1, d, h, w);
    check_values(ferry::shape(d, h, w), [=](index_t z, index_t y, index_t x) {
      return in(clamped(z - 1, d), y, x) + in((z + 1) % d, y ? y - 1 : h - 1, x) -
             in(z, y, clamped(x - 1, w)) * in(z, (y + 1) % h, x + 1 == w ? 0 : x + 1);
    });
  }
}

TEST(stencils, flattened_indices) {
  for (const auto [h, w] : planes) {
    const auto in = noise<int>(1, h * w);
    check_values(ferry::shape(h * w), [=](index_t i) {
      const index_t y = i / w, x = i % w;
      return in[clamped(y - 1, h) * w + x] - in[y * w + (x + 1) % w] + y * 1000 + x;
    });
  }
}

TEST(stencils, flattened_by_constants_and_with_negative_values) {
  check_vectorized([](index_t i) { return i / 100 * 1000 + i % 100 + (i - 500) / 64 * 7 + (i - 500) % 64; });
  for (const int w : {70, -70, 1, -1})
    check_vectorized([=](int i) { return (i - 300) / w * 1000 + (300 - i) % w; });
}

TEST(stencils, resampling) {
  const auto in = noise<float>(1, 12, 300);
  check_values(ferry::shape(23, 149),
               [=](index_t y, index_t x) { return in(y / 2, x / 2) - in(y >> 1, 2 * x + 1); });
}

} // namespace
