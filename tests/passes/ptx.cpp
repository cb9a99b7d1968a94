// What a GPU's threads do for the interior. `ferry emit` writes one file for each kernel, in the order of
// lines.
#include <ferry/ferry.hpp>

using ferry::index_t;
using floats = ferry::array<float>;

// CHECK-LABEL: .entry ferry_map_items
// CHECK-COUNT-2: ld.global.v4
// CHECK: st.global.v4
void add(const floats& a, const floats& b, const floats& c) {
  ferry::for_each(a.size(), [=](index_t i) { a[i] = b[i] + c[i]; });
}

// Plain arithmetic combines values with no look at the launch's status.
// CHECK-LABEL: .entry ferry_reduce_items
// CHECK-COUNT-4: ld.global.v4
// CHECK-LABEL: .entry ferry_reduce_totals
// CHECK-NOT: ld.relaxed
// CHECK-COUNT-5: shfl.sync.down
float dot(const floats& a, const floats& b) {
  return ferry::sum(a.size(), [=](index_t i) { return a[i] * b[i]; });
}
