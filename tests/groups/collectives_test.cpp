#include "groups/support.hpp"

using namespace support;

namespace {

constexpr index_t sizes[] = {1, 33, 200};

affine composed(index_t first, index_t last, bool (*is_live)(index_t) = [](index_t) { return true; }) {
  affine total{1, 0};
  for (index_t i = first; i < last; ++i)
    if (is_live(i)) total = total * map_of(i);
  return total;
}

TEST(collectives, reduce_and_scan_keep_the_order) {
  for (const index_t size : sizes) {
    const ferry::array<affine> totals(2 * size), inclusive(2 * size), exclusive(2 * size);
    ferry::for_each_group(2, size, [=](item1 it) {
      const index_t i = it.global[0];
      totals[i] = it.reduce(map_of(i), std::multiplies<>{});
      inclusive[i] = it.scan(map_of(i), std::multiplies<>{});
      exclusive[i] = it.exclusive_scan(map_of(i), {3, 4}, std::multiplies<>{});
    });
    expect_each(totals, [&](index_t i) { return composed(i - i % size, i - i % size + size); });
    expect_each(inclusive, [&](index_t i) { return composed(i - i % size, i + 1); });
    expect_each(exclusive, [&](index_t i) { return affine{3, 4} * composed(i - i % size, i); });
  }
}

TEST(collectives, sums_have_the_same_bits_everywhere) {
  const auto values = noise<float>(1, 9 * 23);
  const ferry::array<float> total(1), running(values.size()), on_cpu(values.size());
  const auto kernel = [=](const ferry::array<float>& scanned) {
    return [=](ferry::item<2> it) {
      const float sum = it.reduce(values[it.local_index()], std::plus<>{});
      if (it.local_index() == 0) total[0] = sum;
      scanned[it.local_index()] = it.scan(values[it.local_index()], std::plus<>{});
    };
  };
  ferry::for_each_group({1, 1}, {9, 23}, kernel(on_cpu), {.device = ferry::find_device("cpu")});
  const counts counted;
  ferry::for_each_group({1, 1}, {9, 23}, kernel(running));
  counted.expect(lanes::vector);
  EXPECT_EQ(total[0], ferry::sum(values.size(), [=](index_t i) { return values[i]; }));
  expect_same(running, on_cpu);
}

bool is_live(index_t i) { return i < 75 || hash(i) % 3 == 0; }

TEST(collectives, leave_out_items_that_have_returned) {
  constexpr index_t size = 75;
  const ferry::array<affine> totals(3 * size), exclusive(3 * size);
  const ferry::array<int> others(3 * size);
  ferry::for_each_group(3, size, [=](item1 it) {
    const index_t i = it.global[0];
    if (!is_live(i)) return;
    totals[i] = it.reduce(map_of(i), std::multiplies<>{});
    exclusive[i] = it.exclusive_scan(map_of(i), {3, 4}, std::multiplies<>{});
    others[i] = it.all(is_live(i)) + 2 * it.any(!is_live(i)) + 4 * it.broadcast(int(i), 5);
  });
  const auto first = [](index_t i) { return i - i % size; };
  expect_each(totals, [&](index_t i) {
    return is_live(i) ? composed(first(i), first(i) + size, is_live) : affine{};
  });
  expect_each(exclusive, [&](index_t i) {
    return is_live(i) ? affine{3, 4} * composed(first(i), i, is_live) : affine{};
  });
  expect_each(others,
              [&](index_t i) { return is_live(i) * (1 + 4 * (is_live(first(i) + 5) ? first(i) + 5 : i)); });
}

TEST(collectives, broadcast_any_and_all) {
  constexpr index_t size = 41;
  const auto got = results_of(4, size, [](item1 it) {
    const index_t i = it.local[0], g = it.group[0];
    return it.broadcast(double(it.global[0]), 10 * g) + 1000 * it.any(i == 20 * g) + 2000 * it.all(i >= g) +
           it.broadcast(char(i));
  });
  expect_each(got,
              [](index_t i) { return i / size * (size + 10) + 1000 * (i / size < 3) + 2000 * (i < size); });
}

TEST(collectives, each_item_may_name_its_own_source) {
  const auto got =
      results_of(2, 70, [](item1 it) { return it.broadcast(map_of(it.global[0]), 69 - it.local[0]).shift; });
  expect_each(got, [](index_t i) { return map_of(i - i % 70 + 69 - i % 70).shift; });
}

TEST(collectives, numbers_widen) {
  constexpr index_t large = index_t(1) << 40;
  const auto got = results_of(1, 64, [=](item1 it) {
    const std::plus<> plus;
    static_assert(std::is_same_v<decltype(it.reduce(true, std::logical_or<>())), bool>);
    static_assert(std::is_same_v<decltype(it.exclusive_scan(1.f, 0, plus)), float>);
    return it.exclusive_scan(1, large, plus) + it.scan(std::uint8_t(200), plus) +
           it.reduce(it.local[0] < 10, plus);
  });
  expect_each(got, [](index_t i) { return large + i + 200 * (i + 1) + 10; });
}

TEST(collectives, all_items_may_store_one_total) {
  const ferry::array<float> total(1);
  ferry::for_each_group(1, 64, [=](item1 it) { total[0] = it.reduce(0.5f, std::plus<>{}); });
  EXPECT_EQ(total[0], 32);
}

TEST(collectives, decide_when_a_loop_ends) {
  const auto got = results_of(5, 18, [](item1 it) {
    int turns = 0;
    for (std::uint32_t value = hash(it.global[0]) >> it.group[0] * 5; it.any(value != 0); value /= 2) ++turns;
    return turns;
  });
  expect_each(got, [](index_t i) {
    std::uint32_t bits = 0;
    for (index_t k = 0; k < 18; ++k) bits |= hash(i - i % 18 + k) >> i / 18 * 5;
    return std::bit_width(bits);
  });
}

} // namespace
