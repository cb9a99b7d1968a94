// A launch that meets an exit on a GPU is undone, and runs on the CPU.
#include "support/library_call.hpp"
#include "transfers.hpp"

#include <atomic>

using namespace support;

namespace {

TEST(fallback, an_exit_that_is_not_taken_keeps_the_launch_on_the_device) {
  const auto numbers = counting(items);
  add(numbers, 0);
  expect_moved(0, 0, [&] {
    ferry::for_each(items, [=](index_t i) { numbers[i] += numbers[i] < 0 ? int(library_call(i)) : 1; });
  });
  expect_counting(numbers, 1);
}

TEST(fallback, no_update_is_lost_or_repeated) {
  has_exits_on_gpus();
  const auto resident = counting(items), on_both = counting(items), written = counting(items);
  const ferry::array<int> tickets(items);
  std::vector<int> list = counting(items).to_vector();
  int next = 0;
  add(resident, 0);
  add(tickets, 0);
  on_both.prefetch();
  const counts counted;
  ferry::for_each(items, [&](index_t i) {
    ++resident[i];
    ++on_both[i];
    ++list[i];
    written[i] = int(i + 2);
    if (i % 2) tickets[std::atomic_ref(next)++] = 1;
    if (i == 900) library_call(i);
  });
  EXPECT_EQ(counted.fallbacks(), on_gpu());
  EXPECT_EQ(counted.launches(), 1);
  for (const auto& updated : {resident, on_both, written, ferry::array<int>(list)}) {
    add(updated, 1);
    expect_counting(updated, 2);
  }
  EXPECT_EQ(ferry::sum(items, [=](index_t i) { return tickets[i]; }), items / 2);
}

TEST(fallback, the_device_is_tried_again) {
  has_exits_on_gpus();
  const auto launch = [numbers = counting(items)](bool exits) {
    const counts counted;
    ferry::for_each(items, [=](index_t i) { numbers[i] += exits ? int(library_call(1)) : 1; });
    return counted.fallbacks();
  };
  EXPECT_EQ(launch(true), on_gpu());
  EXPECT_EQ(launch(false), 0);
  for (int round = 0; round < 200; ++round) launch(true);
  for (int round = 0; round < 64; ++round) launch(false);
  EXPECT_EQ(launch(false), 0);
}

TEST(fallback, a_cast_to_a_derived_class_reaches_past_the_capture) {
  has_exits_on_gpus();
  struct base {
    int own = 1;
  };
  struct derived : base {
    int table[64]{1, 2, 3};
  } const object;
  const base& part = object;
  check_result([&part](index_t i) { return static_cast<const derived&>(part).table[i % 64] + part.own; });
}

TEST(fallback, a_failure_in_the_operation_of_a_reduction_is_no_move) {
  const auto weights = counting(100), total = counting(1);
  const auto heavier = [=](int a, int b) { return weights[b] > weights[a] ? b : a; };
  expect_error<ferry::bounds_error>(
      [&] { ferry::reduce_into(total, items, 0, heavier, [](index_t i) { return int(i); }); },
      {"is outside extent 100", "'weights'"});
  expect_counting(total, 0);
}

ferry::array<int> global_codes;

TEST(fallback, a_failing_item_sees_current_arrays) {
  const auto numbers = counting(items);
  global_codes = counting(items);
  add(numbers, 1000);
  add(global_codes, 2000);
  expect_error<std::runtime_error>(
      [&] {
        ferry::for_each(items, [=](index_t i) {
          ++numbers[i];
          if (i == 41)
            throw std::runtime_error(std::to_string(numbers[i]) + " " + std::to_string(global_codes[i]));
        });
      },
      {"1043 2042"});
  global_codes = {};
}

} // namespace
