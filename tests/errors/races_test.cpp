#include "support/oracle.hpp"

#include <algorithm>
#include <mutex>

using namespace support;

namespace {

int global_counter = 0;

TEST(races, a_plain_sum_points_to_reduce) {
  double total = 0;
  const auto add = [&](index_t i) { total += double(i); };
  const std::string line = line_text(-1);
  expect_error<ferry::usage_error>([&] { ferry::for_each(items, add); },
                                   {line, "'total'", "race", "ferry::reduce"});
  EXPECT_EQ(total, 0);
}

TEST(races, other_places_that_every_item_writes) {
  const ferry::array<index_t> out(1);
  index_t last = 0;
  expect_error<ferry::usage_error>([&] { ferry::for_each(items, [](index_t) { ++global_counter; }); },
                                   {"race"});
  expect_error<ferry::usage_error>([&] { ferry::for_each(items, [=](index_t i) { out[0] += i; }); },
                                   {"race"});
  expect_error<ferry::usage_error>([&] { ferry::for_each({3, 4}, [&](index_t y, index_t) { last = y; }); },
                                   {"race"});
  expect_error<ferry::usage_error>(
      [&] { ferry::for_each(items, [=, next = 0](index_t i) mutable { return i + next++; }); }, {"race"});
}

TEST(races, a_sum_in_an_inner_loop) {
  const auto in = noise<int>(1, 50, 50);
  int total = 0;
  expect_error<ferry::usage_error>(
      [&] {
        ferry::for_each(50, [&](index_t y) {
          for (index_t x = 0; x < in.extent(1); ++x) total += in(y, x);
        });
      },
      {"'total'", "race"});
}

TEST(races, one_item_races_with_nobody) {
  index_t total = 5;
  const auto add = [&](index_t i) { total += i + 2; };
  ferry::for_each(1, add);
  EXPECT_EQ(total, 7);
  expect_error<ferry::usage_error>([&] { ferry::for_each(2, add); }, {"race"});
}

TEST(races, a_write_under_a_lock_is_none) {
  has_exits_on_gpus();
  std::mutex mutex;
  index_t highest = 0;
  ferry::for_each(items, [&](index_t i) {
    const std::scoped_lock lock(mutex);
    highest = std::max(highest, i);
  });
  EXPECT_EQ(highest, items - 1);
}

TEST(races, a_conditional_write_is_none) {
  index_t total = 0;
  const auto launch = [&](bool all, index_t one) {
    ferry::for_each(items, [&](index_t i) {
      if (all) total += i;
      if (i == one) total += i;
    });
  };
  launch(false, 99);
  EXPECT_EQ(total, 99);
}

TEST(races, a_conditional_update_by_several_items) {
  index_t odd = 0, best = 0;
  expect_error<ferry::usage_error>(
      [&] {
        ferry::for_each(items, [&](index_t i) {
          if (i % 2) ++odd;
        });
      },
      {"several work items write 'odd'", "ferry::reduce"});
  expect_error<ferry::usage_error>(
      [&] {
        ferry::for_each(items, [&](index_t i) {
          if (i > best) best = i;
        });
      },
      {"several work items write 'best'"});
}

TEST(races, an_update_by_every_item_of_a_row) {
  const ferry::array<index_t> totals(50);
  const auto add = [=](index_t y, index_t x) { totals[y] += x + 1; };
  ferry::for_each({50, 1}, add);
  EXPECT_EQ(totals.to_vector(), std::vector<index_t>(50, 1));
  expect_error<ferry::usage_error>([&] { ferry::for_each({50, 40}, add); },
                                   {"every work item of a row writes"});
}

TEST(races, neighbouring_bits_of_a_vector_are_none) {
  std::vector<bool> got(100003), wanted(got.size());
  for (const index_t period : {2, 3}) {
    ferry::for_each(got.size(), [&](index_t i) { got[i] = i % period == 0; });
    for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = i % period == 0;
    EXPECT_EQ(got, wanted);
  }
}

TEST(races, one_value_written_by_every_item_is_none) {
  bool ran = false;
  ferry::for_each(items, [&](index_t) { ran = true; });
  EXPECT_TRUE(ran);
}

} // namespace
