// Each access takes the cheapest form that its addresses allow.
#include "inspect.hpp"

#include <cstdint>

using ferry::index_t;

namespace {
struct point {
  float x, y, z;
};
} // namespace

void show_kernels(const inspector& out) {
  const index_t n = 1000;
  const ferry::shape line(n);
  const ferry::array<float> a(n), b(n);

  // CHECK-LABEL: kernel structs
  // CHECK-NOT: a gather
  // CHECK: shufflevector <{{[0-9]+}} x float>
  const ferry::array<point> points(n);
  out.show("structs", line, [=](index_t i) { points[i] = {points[i].y, points[i].z, points[i].x + a[i]}; });

  // CHECK-LABEL: kernel table
  // CHECK: memory.cpp:[[@LINE+4]]: a gather
  // CHECK: @llvm.masked.gather.v16f32
  const ferry::array<int> where(n);
  const index_t shift = where.size() - n;
  out.show("table", line, [=](index_t i) { b[i] = a[where[i] + shift]; });

  // CHECK-LABEL: kernel bytes
  // CHECK-NEXT: note: vectorized for avx512: 64 lanes
  // CHECK: <64 x i8>
  const ferry::array<std::uint8_t> levels(n);
  out.show("bytes", line, [=](index_t i) { levels[i] = levels[i] > 100 ? levels[i] - 100 : 0; });

  // CHECK-LABEL: kernel private
  // CHECK-NOT: a gather
  // CHECK: alloca [6400 x i8]
  const index_t steps = a.size() / 10;
  out.show("private", line, [=](index_t i) {
    float history[100];
    for (index_t k = 0; k < steps; ++k) history[k] = a[i] * static_cast<float>(k);
    for (index_t k = steps - 1; k >= 0; --k) b[i] = b[i] / 2 + history[k];
  });

  // CHECK-LABEL: kernel product
  // CHECK-NEXT: note: vectorized for avx512: 16 lanes, 4 by 4 vectors a step
  const ferry::array<float, 2> left(n, n), right(n, n), product(n, n);
  out.show("product", product.shape(), [=](index_t y, index_t x) {
    float total = 0;
    for (index_t k = 0; k < left.extent(1); ++k) total += left(y, k) * right(k, x);
    product(y, x) = total;
  });

  // CHECK-LABEL: kernel rows
  // CHECK-NEXT: note: not vectorized: the loop at {{.*}}memory.cpp:[[@LINE+3]] walks memory in order
  // CHECK: fmul <16 x float>
  out.show("rows", line, [=](index_t y) {
    for (index_t x = 0; x < left.extent(1); ++x) product(y, x) = 3 * left(y, x);
  });

  // CHECK-LABEL: kernel large
  // CHECK-NEXT: streaming stores
  // CHECK: !nontemporal
  const ferry::array<float> large(1 << 24);
  out.show("large", large.shape(), [=](index_t i) { large[i] = 1; });
}
