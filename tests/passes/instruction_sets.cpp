// One vectorizer serves every instruction set.
#include "inspect.hpp"

#include <cmath>

using ferry::index_t;

void show_kernels(const inspector& out) {
  const ferry::array<float> a(1000), b(1000);

  // CHECK-LABEL: kernel divergent
  // AVX512-NEXT: vectorized for avx512: 16 lanes
  // AVX2-NEXT: vectorized for avx2: 8 lanes
  // SSE-NEXT: vectorized for sse: 4 lanes
  // NEON-NEXT: vectorized for neon: 4 lanes
  // AVX512: vfmadd{{.*}}zmm
  // AVX2: vfmadd{{.*}}ymm
  // SSE: mulps
  // NEON: fmla v{{[0-9]+}}.4s
  out.show("divergent", a.shape(), [=](index_t i) {
    float z = a[i];
    for (int k = 0; k < 500 && z < 100; ++k) z = z * z + a[i];
    b[i] = z;
  });

  // CHECK-LABEL: kernel maths
  // CHECK-NEXT: vectorized
  // CHECK-NOT: {{expf|logf}}
  out.show("maths", a.shape(), [=](index_t i) { b[i] = std::exp(a[i]) + std::log(a[i]); });
}
