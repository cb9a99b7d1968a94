// What is left of barriers and shared memory on the CPU.
#include "inspect.hpp"

using ferry::index_t;
using item = ferry::item<1>;

void show_kernels(const inspector& out) {
  const ferry::array<float> a(64 * 64);
  const int n = 64;

  // The zeros are overwritten, so the only barrier is the user's.
  // CHECK-LABEL: kernel overwritten
  // CHECK-NEXT: note: vectorized for avx512: 16 lanes, in 2 stretches
  // CHECK-NOT: note:
  // CHECK-NOT: store <16 x float> zeroinitializer
  out.show_groups("overwritten", 64, [=](item it) {
    auto s = ferry::shared<float>(it, n);
    s[it.local[0]] = a[it.global[0]];
    it.barrier();
    a[it.global[0]] = s[n - 1 - it.local[0]];
  });

  // CHECK-LABEL: kernel padded
  // CHECK-NEXT: note: vectorized for avx512: 16 lanes, in 3 stretches
  out.show_groups("padded", 64, [=](item it) {
    auto s = ferry::shared<float>(it, n + 1);
    s[it.local[0]] = a[it.global[0]];
    it.barrier();
    a[it.global[0]] = s[it.local[0] + 1];
  });

  // A counter of each item's own keeps its stride across a barrier.
  // CHECK-LABEL: kernel counter
  // CHECK-NEXT: note: vectorized
  // CHECK-NOT: gather
  // CHECK-LABEL: frame:
  out.show_groups("counter", 64, [=](item it) {
    float sum = 0;
    for (int turn = 0, at = int(it.local[0]); turn < n; ++turn, at += 64) {
      sum += a[at];
      it.barrier();
    }
    a[it.global[0]] = sum;
  });
}
