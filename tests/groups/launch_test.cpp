#include "groups/support.hpp"

using namespace support;

namespace {

TEST(group_launch, positions_in_three_dimensions) {
  const ferry::array<index_t, 3> out(2 * 3, 3 * 2, 4 * 5);
  const counts counted;
  ferry::for_each_group({2, 3, 4}, {3, 2, 5}, [=](ferry::item<3> it) {
    const auto [z, y, x] = it.global;
    const bool sized = it.group_size == ferry::shape(3, 2, 5) && it.group_count == ferry::shape(2, 3, 4);
    out(z, y, x) +=
        sized * (1 + it.local_index() + 100 * it.group[0] + 1000 * it.group[1] + 10000 * it.group[2]);
  });
  counted.expect_vectorized();
  EXPECT_EQ(counted.launches(), 1);
  serial_for_each(out.shape(), [&](index_t z, index_t y, index_t x) {
    ASSERT_EQ(out(z, y, x),
              1 + (z % 3 * 2 + y % 2) * 5 + x % 5 + 100 * (z / 3) + 1000 * (y / 2) + 10000 * (x / 5));
  });
}

TEST(group_launch, many_sizes_cost_few_compilations) {
  const counts counted;
  for (const index_t size : {1, 2, 3, 15, 16, 17, 31, 33, 64, 100, 127, 256, 257, 1000, 1024}) {
    if (size > ferry::default_device().max_group_size()) continue;
    const auto reversed = results_of(3, size, [](item1 it) {
      auto s = ferry::shared<int>(it, it.group_size[0]);
      s[it.local[0]] = int(it.global[0]);
      it.barrier();
      return s[s.size() - 1 - it.local[0]];
    });
    expect_each(reversed, [&](index_t i) { return i / size * size + size - 1 - i % size; });
  }
  EXPECT_LE(counted.compilations(), 9);
}

TEST(group_launch, nothing_runs_without_groups_or_items) {
  const ferry::array<int> ran(1);
  const auto mark = [=](auto) { ran[0] = 1; };
  ferry::for_each_group(0, 8, mark);
  ferry::for_each_group({4, 4}, {0, 8}, mark);
  EXPECT_EQ(ran[0], 0);
}

TEST(group_launch, automatic_sizes) {
  const ferry::array<int> visits(5003), sizes(2);
  const auto visit = [=](item1 it) {
    for (index_t i = it.global[0]; i < visits.size(); i += it.group_count[0] * it.group_size[0]) ++visits[i];
    if (it.global[0] == 0) sizes[0] = int(it.group_count[0]), sizes[1] = int(it.group_size[0]);
  };
  ferry::for_each_group(ferry::automatic, ferry::automatic, visit);
  EXPECT_GE(sizes[0], ferry::default_device().compute_units());
  EXPECT_EQ(sizes[1], 256);
  ferry::for_each_group(3, ferry::automatic, visit);
  EXPECT_EQ(sizes[0], 3);
  ferry::for_each_group(ferry::automatic, 48, visit);
  EXPECT_EQ(sizes[1], 48);
  expect_each(visits, [](index_t) { return 3; });

  ferry::for_each_group({1, 2}, ferry::automatic,
                        [=](ferry::item<2> it) { sizes[1] = int(it.group_size.count()); });
  EXPECT_EQ(sizes[1], 256);
}

TEST(group_launch, a_variable_that_one_item_writes_is_seen_after_the_barrier) {
  int passed = 1;
  std::vector<int> seen(40);
  ferry::for_each_group(1, seen.size(), [&](item1 it) {
    if (it.local[0] == 39) passed = 5;
    it.barrier();
    seen[it.local[0]] = passed;
  });
  EXPECT_EQ(seen, std::vector<int>(40, 5));
}

} // namespace
