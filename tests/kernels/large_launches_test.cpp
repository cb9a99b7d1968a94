// Launches with so many items that a device gives each thread more of them.
#include "support/oracle.hpp"
#include "support/reference_tree.hpp"

#include <algorithm>
#include <functional>

using namespace support;

namespace {

constexpr index_t h = 129, w = 4101, n = h * w;

TEST(large_launches, edges) {
  const auto plane = noise<int>(1, h, w);
  const auto line = plane.reshape(n);
  check_values(ferry::shape(h, w), [=](index_t y, index_t x) {
    return plane((y + 1) % h, (x + w - 1) % w) - plane(y, std::min(x + 3, w - 1));
  });
  check_values(ferry::shape(n), [=, row = index_t(hash(1) % 50 + 100)](index_t i) {
    return i % row == 0 ? -1 : line[i - 1] + line[i / row];
  });
}

TEST(large_launches, loops_over_columns_and_over_rows) {
  const auto wide = noise<float>(1, 5, n), tall = noise<float>(2, n, 5);
  check_values(ferry::shape(n), [=](index_t i) {
    float total = 0;
    for (index_t k = 0; k < wide.extent(0); ++k) total = total / 2 + wide(k, i);
    return total;
  });
  check_values(ferry::shape(n), [=](index_t i) {
    float total = 0;
    for (index_t k = 0; k < wide.extent(0); ++k) total = total / 2 + tall(i, k);
    return total;
  });
}

TEST(large_launches, a_sum_over_rows_of_odd_length_has_the_reference_tree) {
  const auto box = noise<float>(1, 3, h / 3, w);
  EXPECT_EQ(ferry::sum(box.shape(), [=](index_t z, index_t y, index_t x) { return box(z, y, x); }),
            reference_tree(box.to_vector(), std::plus<>{}));
}

TEST(large_launches, the_lowest_failing_item_is_named) {
  const auto steps = noise<int>(1, n);
  const ferry::array<int> out(n);
  for (const index_t failing : {index_t(70001), index_t(300000)}) steps[failing] = -1;
  const auto store = [=](index_t i) { return out[steps[i] < 0 ? -1 : i] = 1; };
  expect_error<ferry::bounds_error>([&] { ferry::for_each(n, store); }, {"in work item 70001"});
  EXPECT_EQ(out.slice(0, 70001).to_vector(), std::vector(70001, 1));
  expect_error<ferry::bounds_error>([&] { ferry::sum(n, store); }, {"in work item 70001"});
}

} // namespace
