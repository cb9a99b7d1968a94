// Launches whose indices do not fit in 32 bits. Nothing of their size is allocated.
#include "support/expect.hpp"

using namespace support;

namespace {

constexpr index_t two_to_31 = index_t(1) << 31, two_to_32 = index_t(1) << 32;

TEST(huge_sizes, the_last_items_run_once_with_their_own_indices) {
  const counts counted;
  for (const index_t n : {index_t(1000), two_to_31 - 1, two_to_31 + 1, two_to_32 + 1}) {
    const ferry::array<index_t> last(40);
    ferry::for_each(n, [=](index_t i) {
      if (i >= n - 40) last[n - 1 - i] += i;
    });
    for (index_t k = 0; k < 40; ++k) ASSERT_EQ(last[k], n - 1 - k) << n << " items";
  }
  counted.expect_vectorized();
}

TEST(huge_sizes, small_extents_with_a_huge_product) {
  const index_t h = 65537, w = 65539;
  const ferry::array<index_t> last(h);
  ferry::for_each({h, w}, [=](index_t y, index_t x) {
    if (x == w - 1) last[y] += y * w + x;
  });
  for (index_t y = 0; y < h; ++y) ASSERT_EQ(last[y], y * w + w - 1);
}

TEST(huge_sizes, sum) {
  const index_t n = two_to_31 + 1;
  EXPECT_EQ(ferry::sum(n, [](index_t i) { return i; }), n * (n / 2));
}

TEST(huge_sizes, an_early_failure_ends_an_absurdly_large_launch) {
  const ferry::array<int> small(100);
  expect_error<ferry::bounds_error>(
      [&] { ferry::for_each(index_t(1) << 60, [=](index_t i) { small[i] = 1; }); }, {"in work item 100"});
}

} // namespace
