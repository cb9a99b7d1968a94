// A failing launch throws the exception of its lowest failing item.
#include "support/library_call.hpp"
#include "support/oracle.hpp"

#include <stdexcept>

using namespace support;

namespace {

struct item_failure {
  index_t item;
};

template <class Launch>
index_t failing_item(const Launch& launch) {
  try {
    launch();
  } catch (const item_failure& failure) {
    return failure.item;
  }
  return -1;
}

/// The number of leading elements that equal 1.
index_t leading_ones(const ferry::array<int>& done) {
  index_t count = 0;
  while (count < done.size() && done[count] == 1) ++count;
  return count;
}

TEST(failures, the_exception_keeps_its_type) {
  expect_error<std::domain_error>(
      [] {
        ferry::for_each(items, [](index_t i) {
          if (i >= 77) throw std::domain_error("row " + std::to_string(i));
        });
      },
      {"row 77"});
}

TEST(failures, every_item_throws) {
  has_exits_on_gpus();
  EXPECT_EQ(failing_item([] { ferry::for_each(items, [](index_t i) { throw item_failure{i}; }); }), 0);
}

TEST(failures, every_lower_item_has_completed) {
  const index_t n = 200003;
  const counts counted;
  for (const index_t first : {index_t(0), index_t(1), index_t(15), index_t(64), n / 2 - 1, n - 1}) {
    const ferry::array<int> done(n);
    EXPECT_EQ(failing_item([&] {
                ferry::for_each(n, [=](index_t i) {
                  if (i >= first && (i - first) % 3 == 0) throw item_failure{i};
                  ++done[i];
                });
              }),
              first);
    EXPECT_EQ(leading_ones(done), first);
  }
  counted.expect_vectorized();
}

TEST(failures, a_low_item_that_fails_late_wins) {
  const ferry::array<unsigned> sink(items);
  EXPECT_EQ(failing_item([&] {
              ferry::for_each(items, [=](index_t i) {
                if (i > 5) throw item_failure{i};
                for (int k = 0; k < 200000; ++k) sink[i] = hash(sink[i]);
                if (i == 4) throw item_failure{i};
              });
            }),
            4);
  unsigned wanted = 0;
  for (int k = 0; k < 200000; ++k) wanted = hash(wanted);
  for (int i = 0; i <= 4; ++i) EXPECT_EQ(sink[i], wanted);
}

TEST(failures, lowest_means_row_major) {
  const index_t h = 40, w = 300;
  const ferry::array<int, 2> done(h, w);
  EXPECT_EQ(failing_item([&] {
              ferry::for_each({h, w}, [=](index_t y, index_t x) {
                if ((y == 8 && x == 290) || (y > 8 && x < 5)) throw item_failure{y * w + x};
                ++done(y, x);
              });
            }),
            8 * w + 290);
  EXPECT_EQ(leading_ones(done.reshape(h * w)), 8 * w + 290);
}

TEST(failures, different_kinds_are_ordered_by_item) {
  const ferry::array<int> out(items);
  const std::vector<int> list(1);
  const auto launch = [&](index_t thrown, index_t divided, index_t stray) {
    ferry::for_each(items, [&](index_t i) {
      if (i == thrown) throw item_failure{i};
      out[i] = int(100 / (i - divided));
      out[i] += list[i == stray];
    });
  };
  EXPECT_EQ(failing_item([&] { launch(3, 4, 5); }), 3);
  expect_error<ferry::arithmetic_error>([&] { launch(5, 3, 4); }, {"work item 3"});
  expect_error<ferry::bounds_error>([&] { launch(4, 5, 3); }, {"work item 3"});
}

TEST(failures, later_endless_items_are_stopped) {
  const ferry::array<unsigned> sink(items);
  for (const bool after_an_exit : {false, true})
    EXPECT_EQ(failing_item([&] {
                ferry::for_each(items, [=](index_t i) {
                  if (i == 3) throw item_failure{i};
                  if (i < 3) return;
                  if (after_an_exit) library_call(i);
                  for (;;) sink[i] = hash(sink[i]);
                });
              }),
              3);
}

TEST(failures, an_endless_item_in_the_next_lane_does_not_hide_a_later_throw) {
  const auto rounds = noise<int>(1, items);
  EXPECT_EQ(failing_item([&] {
              ferry::for_each(items, [=](index_t i) {
                unsigned v = 1;
                for (unsigned k = 0; i > 2 || k < unsigned(rounds[i]); ++k) v = hash(v);
                if (i == 2) throw item_failure{i + library_call(v) * 0};
              });
            }),
            2);
}

TEST(failures, the_failing_item_unwinds) {
  struct guard {
    int& ends;
    ~guard() { ++ends; }
  };
  const ferry::array<int> ends(items);
  EXPECT_EQ(failing_item([&] {
              ferry::for_each(items, [=](index_t i) {
                const guard own{ends[i]};
                if (i == 500) throw item_failure{i};
              });
            }),
            500);
  EXPECT_GT(leading_ones(ends), 500);
}

TEST(failures, in_generate_and_reductions) {
  has_exits_on_gpus();
  const auto value = [](index_t i) { return i % 1000 == 777 ? throw item_failure{i} : i; };
  EXPECT_EQ(failing_item([&] { ferry::generate(50000, value); }), 777);
  EXPECT_EQ(failing_item([&] { ferry::sum(50000, value); }), 777);
  EXPECT_EQ(failing_item([&] { ferry::sum(50000, [=](index_t i) { return std::to_string(value(i)); }); }),
            777);
  const auto add = [](index_t a, index_t b) { return a + b > 5000 ? throw item_failure{9} : a + b; };
  EXPECT_EQ(failing_item([&] { ferry::reduce(50000, index_t(0), add, [](index_t) { return 1; }); }), 9);
  EXPECT_EQ(ferry::sum(100, value), 4950);
}

} // namespace
