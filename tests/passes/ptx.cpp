// What a GPU's threads do for the interior. `ferry emit` writes one file for each kernel, in the order of
// lines.
#include <ferry/ferry.hpp>

#include <atomic>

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

// CHECK: .const {{.*}} ferry_tables
// CHECK-LABEL: .entry ferry_map_items
// CHECK: ld.const
void evaluate(const ferry::array<float, 2>& a, const floats& factors) {
  ferry::for_each(a.shape(), [=](index_t y, index_t x) {
    float value = 0;
    for (index_t k = 0; k < factors.size(); ++k) value = value * a(y, x) + factors[k];
    a(y, x) = value;
  });
}

// CHECK-LABEL: .entry ferry_group_items
// CHECK: shfl.sync.idx
// CHECK: bar.sync
// CHECK: atom.global.add.f32
void total(const floats& a, const floats& out) {
  ferry::for_each_group(a.size() / 256, 256, [=](ferry::item<1> it) {
    const float sum = it.reduce(a[it.global[0]], [](float p, float q) { return p + q; });

    if (it.local[0] == 0) std::atomic_ref(out[0]).fetch_add(sum, std::memory_order_relaxed);
  });
}

// CHECK-LABEL: .entry ferry_map_items
// CHECK: fence.acq_rel.gpu
// CHECK: atom.global.exch
// CHECK: fence.acq_rel.gpu
void hand_over(const ferry::array<int>& a) {
  ferry::for_each(a.size() - 1, [=](index_t i) {
    a[i + 1] = std::atomic_ref(a[0]).exchange(int(i), std::memory_order_acq_rel);
  });
}
