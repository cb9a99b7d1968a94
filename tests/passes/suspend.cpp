// Vector code holds no exception handling, and a frame holds only what the rest of its item needs.
#include "inspect.hpp"

#include <string>

using ferry::index_t;

void show_kernels(const inspector& out) {
  const ferry::array<float> a(1000);

  // The resume number and `i`.
  // CHECK-LABEL: kernel throw
  // CHECK: note: {{.*}}suspend.cpp:[[@LINE+5]]: an exit: a throw
  // CHECK-NEXT: frame: 12 bytes
  // CHECK-NOT: {{landingpad|invoke}}
  out.show("throw", a.shape(),
           [=](index_t i) {
             if (a[i] < 0) throw std::runtime_error("row " + std::to_string(i));
           },
           {.checked = false});

  // CHECK-LABEL: kernel bounded
  // CHECK-NOT: load atomic
  out.show("bounded", a.shape(), [=](index_t i) {
    for (int k = 0; k < 100; ++k) a[i] = a[i] * a[i] - 1;
  });

  // CHECK-LABEL: kernel endless
  // CHECK-NEXT: note: vectorized
  // CHECK: load atomic
  out.show("endless", a.shape(), [=](index_t i) {
    while (a[i] < 1) a[i] /= 2;
  });
}
