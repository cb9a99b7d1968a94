// Edge handling and affine checks fold away, so that the interior has no gather and no division.
#include "inspect.hpp"

#include <algorithm>
#include <vector>

using ferry::index_t;

void show_kernels(const inspector& out) {
  const index_t n = 500;
  const ferry::array<float, 2> a(n, n), b(n, n);
  const ferry::shape square(n, n);
  index_t size = n;

  // CHECK-LABEL: kernel clamp
  // CHECK-NEXT: note: vectorized for avx512: 16 lanes, 4 vectors a step
  // CHECK-NEXT: frame:
  out.show("clamp", square, [=](index_t y, index_t x) {
    b(y, x) = a(y, std::max<index_t>(x - 1, 0)) + a(y, std::min(x + 1, size - 1));
  });

  // CHECK-LABEL: kernel wrap
  // CHECK-NEXT: note: vectorized
  // CHECK-NEXT: frame:
  // CHECK-NOT: fdiv
  out.show("wrap", square, [=](int y, int x) {
    const int w = static_cast<int>(size);
    b(y, x) = a((y + 1) % w, (x + w - 1) % w) + a(y, x + 1 == w ? 0 : x + 1);
  });

  // CHECK-LABEL: kernel window
  // CHECK-NEXT: note: vectorized
  // CHECK-NOT: a gather
  // CHECK: frame:
  index_t radius = 5;
  out.show("window", square, [=](index_t y, index_t x) {
    float total = 0;
    for (index_t k = x - radius; k <= x + radius; ++k) total += a(y, std::clamp<index_t>(k, 0, size - 1));
    b(y, x) = total;
  });

  // CHECK-LABEL: kernel flattened
  // CHECK-NEXT: note: vectorized
  // CHECK-NEXT: frame:
  // CHECK-NOT: fdiv
  out.show("flattened", ferry::shape(n * n),
           [=](index_t i) { b(i / size, i % size) = a(i / size, i % size); });

  // CHECK-LABEL: kernel unsigned
  // CHECK-NEXT: note: vectorized
  // CHECK-NEXT: frame:
  std::vector<int> values(1000);
  out.show("unsigned", ferry::shape(500), [&](unsigned i) { values[i] += values[i + 500U]; });

  // CHECK-LABEL: kernel channels
  // CHECK-NEXT: note: vectorized
  // CHECK-NEXT: frame:
  const ferry::array<float, 3> pixels(n, n, 3);
  out.show("channels", ferry::shape(n, 3 * n), [=](index_t y, index_t x) { pixels(y, x / 3, x % 3) *= 2; });
}
