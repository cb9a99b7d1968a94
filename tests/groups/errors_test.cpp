#include "groups/support.hpp"

#include <memory>

using namespace support;
using namespace std::chrono_literals;

namespace {

TEST(group_errors, too_many_items) {
  const int limit = ferry::default_device().max_group_size();
  const auto nothing = [](auto) {};
  expect_error<ferry::usage_error>(
      [&] { ferry::for_each_group(1, limit + 1, nothing); },
      {"a group of " + std::to_string(limit + 1) + " items is too large", "is " + std::to_string(limit)});
  expect_error<ferry::usage_error>([&] { ferry::for_each_group({1, 1}, {64, 64}, nothing); },
                                   {"a group of {64, 64} items"});
  expect_error<ferry::usage_error>([&] { ferry::for_each_group(-1, 4, nothing); },
                                   {"for_each_group: the size -1 is negative"});
  expect_error<ferry::usage_error>([&] { ferry::for_each_group(index_t(1) << 61, 4, nothing); },
                                   {"is too large"});
}

TEST(group_errors, too_much_shared_memory) {
  const auto limit = static_cast<index_t>(ferry::default_device().max_shared_bytes());
  const std::string line = line_text(4);
  const auto ask = [](index_t n) {
    return results_of(2, 8, [=](item1 it) {
      auto first = ferry::shared<char>(it, 64);
      return first[1] + ferry::shared<int>(it, n)[it.local[0]];
    });
  };
  expect_error<ferry::usage_error>([&] { return ask(limit / 4); },
                                   {line, "needs " + std::to_string(limit + 64) + " bytes of shared memory",
                                    "is " + std::to_string(limit)});
  expect_error<ferry::usage_error>([&] { return ask(index_t(1) << 62); }, {line, "needs over 2^20 bytes"});
  expect_error<ferry::usage_error>([&] { return ask(-3); }, {line, "a negative size"});
  expect_each(ask(8), [](index_t) { return 0; });
}

TEST(group_errors, sizes_that_differ_between_items) {
  expect_error<ferry::usage_error>(
      [] { return results_of(2, 8, [](item1 it) { return ferry::shared<int>(it, it.local[0] + 1)[0]; }); },
      {line_text(-1), "shared memory of the same size"});
}

TEST(group_errors, an_index_outside_shared_memory_or_the_group) {
  expect_error<ferry::bounds_error>(
      [] {
        return results_of(
            3, 40, [](item1 it) { return ferry::shared<int>(it, {2, 41})(1, it.local[0] + it.group[0]); });
      },
      {"index 41 is outside extent 41 of dimension 1 of shared memory, in work item 119"});
  expect_error<ferry::bounds_error>(
      [] { return results_of(3, 40, [](item1 it) { return it.broadcast(1, 39 + it.group[0]); }); },
      {"index 40 is outside extent 40 of the group, in work item 40"});
}

TEST(group_errors, a_barrier_that_only_some_items_reach) {
  const ferry::array<int> done(4);
  const std::string line = line_text(3);
  const auto launch = [=] {
    ferry::for_each_group({4, 1}, {2, 20}, [=](ferry::item<2> it) {
      if (it.group[0] < 2 || it.local[1] % 8 < 5) it.barrier();
      it.barrier();
      if (it.local_index() == 0) done[it.group[0]] = 1;
    });
  };
  expect_error<ferry::usage_error>(
      launch, {line, "only some items of a group reach this barrier", "work item (4, 0)"});
  EXPECT_EQ(done.to_vector(), (std::vector{1, 1, 0, 0}));
}

TEST(group_errors, a_lane_operation_that_only_some_lanes_reach) {
  const std::string line = line_text(4);
  const auto launch = [] {
    return results_of(2, 128, [](item1 it) {
      int value = int(it.local[0]);
      if (value >= 70) value = it.lanes().shuffle(value, 0);
      it.barrier();
      return value;
    });
  };
  expect_error<ferry::usage_error>(launch, {line, "only some lanes of a warp reach", "work item 70"});
}

TEST(group_errors, the_failing_group_stops_at_its_next_barrier) {
  const ferry::array<int> stages(6 * 50), data(1);
  const auto launch = [=] {
    ferry::for_each_group(6, 50, [=](item1 it) {
      const index_t i = it.global[0];
      stages[i] = 1;
      it.barrier();
      if (i == 171 || i == 180 || i == 260) throw int(i);
      const int other = it.lanes().shuffle(1, 0);
      it.barrier();
      stages[i] += other + data[i / 150];
    });
  };
  try {
    launch();
    FAIL() << "nothing was thrown";
  } catch (const int thrown) {
    EXPECT_EQ(thrown, 171);
  }
  expect_each(stages.slice(0, 200), [](index_t i) { return i < 150 ? 2 : 1; });
}

TEST(group_errors, items_that_wait_in_host_code_release_what_they_hold) {
  has_exits_on_gpus();
  const auto held = std::make_shared<int>();
  const auto launch = [&] {
    ferry::for_each_group(4, 20, [&](item1 it) {
      const std::vector<std::shared_ptr<int>> copies(it.local[0], held);
      it.barrier();
      if (it.global[0] == 27) throw std::runtime_error("stop");
      it.barrier();
    });
  };
  expect_error<std::runtime_error>(launch, {"stop"});
  EXPECT_EQ(held.use_count(), 1);
}

TEST(group_errors, an_endless_loop_of_barriers_is_cancelled) {
  const ferry::array<unsigned> state(64);
  const auto launch = [=] {
    ferry::for_each_group(2, 32,
                          [=](item1 it) {
                            while (it.any(state[it.global[0]] == 0)) it.barrier();
                          },
                          {.timeout = 20ms});
  };
  expect_error<ferry::cancelled>(launch, {"timeout"});
}

TEST(group_errors, an_endless_item_does_not_hide_a_lower_failure) {
  if (on_gpu()) GTEST_SKIP() << "a driver may run a group's items in any order, each up to its barrier";
  const ferry::array<unsigned> state(40);
  const auto launch = [=] {
    ferry::for_each_group(1, 40, [=](item1 it) {
      it.barrier();
      if (it.local[0] == 3) throw std::runtime_error("third");
      for (unsigned value = 1; it.local[0] > 3 && value != state[it.local[0]];) value *= 3;
      it.barrier();
    });
  };
  expect_error<std::runtime_error>(launch, {"third"});
}

int descend(const item1& it, int depth) {
  if (depth == 0) return 0;
  it.barrier();
  return descend(it, depth - 1) * 2 + descend(it, depth - 1) + 1;
}

TEST(group_errors, places_where_items_cannot_wait) {
  has_exits_on_gpus();
  expect_error<ferry::usage_error>(
      [] { return results_of(1, 4, [](item1 it) { return descend(it, 3 + int(it.group[0])); }); },
      {"in a recursive or virtual function"});
  const std::string line = line_text(6);
  const auto in_handler = [] {
    ferry::for_each_group(1, 4, [](item1 it) {
      try {
        throw 1;
      } catch (int) {
        it.barrier();
      }
    });
  };
  expect_error<ferry::usage_error>(in_handler, {line, "while an exception is being handled"});
}

TEST(group_errors, items_do_not_wait_for_ever_for_one_that_failed) {
  has_exits_on_gpus();
  const ferry::array<int> flag(1), data(1);
  const auto held = std::make_shared<int>();
  const auto launch = [&] {
    ferry::for_each_group(1, 8, [&](item1 it) {
      const std::vector<std::shared_ptr<int>> copies(2, held);
      if (it.local[0] == 3) std::atomic_ref(flag[0]).store(data[3] + 1);
      while (std::atomic_ref(flag[0]) == 0) std::shared_ptr<int>(held).reset();
    });
  };
  expect_error<ferry::bounds_error>(launch, {"in work item 3"});
  EXPECT_EQ(held.use_count(), 1);
}

TEST(group_errors, a_constant_size_past_the_limit) {
  const auto limit = ferry::default_device().max_shared_bytes();
  expect_error<ferry::usage_error>(
      [] { return results_of(1, 8, [](item1 it) { return ferry::shared<int>(it, 300000)[it.local[0]]; }); },
      {"needs 1200000 bytes", "is " + std::to_string(limit)});
}

TEST(group_errors, a_plain_race) {
  int sum = 0;
  expect_error<ferry::usage_error>(
      [&] { ferry::for_each_group(4, 8, [&](item1 it) { sum += int(it.global[0]); }); },
      {"'sum', which is a race"});
}

} // namespace
