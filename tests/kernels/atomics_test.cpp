#include "support/oracle.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

using namespace support;

namespace {

constexpr index_t many = 20011;

TEST(atomics, histogram) {
  check_writes(ferry::shape(many), ferry::array<int>(7), [](const auto& bins) {
    return [=](index_t i) {
      if (i % 5) std::atomic_ref(bins[hash(i) % 7]).fetch_add(int(i % 3), std::memory_order_relaxed);
    };
  });
}

TEST(atomics, each_item_gets_its_own_ticket) {
  std::atomic<int> next = 0;
  const counts counted;
  std::vector<int> tickets =
      ferry::generate(many, [&](index_t i) { return i % 2 ? -1 : next++; }).to_vector();
  counted.expect_vectorized();
  std::erase(tickets, -1);
  std::sort(tickets.begin(), tickets.end());
  ASSERT_EQ(next, many / 2 + 1);
  for (int k = 0; k < next; ++k) ASSERT_EQ(tickets[k], k);
}

TEST(atomics, a_count_beside_a_dense_store) {
  for (const index_t n : {items, index_t(100003)}) {
    const ferry::array<std::uint8_t> out(n);
    int count = 0;
    ferry::for_each(n, [&](index_t i) {
      out[i] = 1;
      ++std::atomic_ref(count);
    });
    EXPECT_EQ(count, n);
  }
}

TEST(atomics, uniform_operands_count_once_for_each_item) {
  std::atomic<index_t> total = 0;
  std::atomic<unsigned> parity = 0;
  std::atomic<float> halves = 0;
  ferry::for_each(many, [&](index_t) {
    total -= 3;
    parity ^= 5;
    halves += 0.5F;
  });
  EXPECT_EQ(total, -3 * many);
  EXPECT_EQ(parity, 5U);
  EXPECT_EQ(halves, many * 0.5F);
}

TEST(atomics, lanes_that_share_an_address_see_it_in_turn) {
  std::atomic<index_t> left = 0;
  std::atomic<unsigned> set = 0, kept = ~0U;
  const ferry::array<int> empty(0);
  const ferry::array<index_t> before(many);
  const ferry::array<unsigned> first_to_set(many), first_to_clear(many);
  const auto wanted = [](index_t i) { return index_t(hash(i) % 5); };
  ferry::for_each(many, [&](index_t i) {
    if (wanted(i) == 0) return;
    const unsigned bit = 1U << hash(i) % 31;
    before[i] = -left.fetch_sub(wanted(i));
    first_to_set[i] = ~set.fetch_or(bit) & bit;
    first_to_clear[i] = kept.fetch_and(~bit) & bit;
    if (before[i] < 0) ferry::atomic_add(empty[0], 1);
  });
  std::map<index_t, index_t> pieces;
  index_t sets = 0, clears = 0, end = 0;
  for (index_t i = 0; i < many; ++i) {
    if (wanted(i) > 0) pieces[before[i]] = wanted(i);
    sets += first_to_set[i];
    clears += first_to_clear[i];
  }
  for (const auto& [start, size] : pieces) ASSERT_EQ(start, std::exchange(end, end + size));
  EXPECT_EQ(end, -left);
  EXPECT_EQ(sets, 0x7fffffff);
  EXPECT_EQ(clears, 0x7fffffff);
}

TEST(atomics, one_item_wins_an_exchange) {
  std::atomic<index_t> owner = -1;
  const index_t winners = ferry::sum(many, [&](index_t i) {
    index_t nobody = -1;
    return owner.compare_exchange_strong(nobody, i);
  });
  EXPECT_EQ(winners, 1);
}

TEST(atomics, compare_and_exchange_loop) {
  const auto in = noise<float>(1, many);
  std::atomic<float> lowest = INFINITY;
  ferry::for_each(many, [&](index_t i) {
    for (float seen = lowest; in[i] < seen && !lowest.compare_exchange_weak(seen, in[i]);) {
    }
  });
  const auto values = in.read();
  EXPECT_EQ(lowest, *std::min_element(values.begin(), values.end()));
}

template <class T>
class atomic_functions : public testing::Test {};
using numbers = testing::Types<int, std::uint64_t, std::int8_t, float, double>;
TYPED_TEST_SUITE(atomic_functions, numbers);

TYPED_TEST(atomic_functions, match_a_plain_loop) {
  using T = TypeParam;
  const auto value = [](index_t i) { return T(int(hash(i) % 201) - 100); };
  const ferry::array<T, 2> got(3, 5), wanted(3, 5);
  const counts counted;
  ferry::for_each(items, [=](index_t i) {
    if (i % 3) ferry::atomic_add(got(0, i % 5), value(i));
    ferry::atomic_min(got(1, i % 5), value(i));
    ferry::atomic_max(got(2, i % 5), value(i));
  });
  counted.expect_vectorized();
  for (index_t i = 0; i < items; ++i) {
    if (i % 3) wanted(0, i % 5) += value(i);
    wanted(1, i % 5) = std::min(wanted(1, i % 5), value(i));
    wanted(2, i % 5) = std::max(wanted(2, i % 5), value(i));
  }
  expect_same(got, wanted);
}

TYPED_TEST(atomic_functions, return_the_old_value) {
  TypeParam count = 0, low = 9, high = 1;
  const int total = ferry::sum(100, [&](index_t) {
    return int(ferry::atomic_add(count, 1)) + int(ferry::atomic_min(low, 2)) +
           int(ferry::atomic_max(high, 3));
  });
  EXPECT_EQ(total, 4950 + (9 + 99 * 2) + (1 + 99 * 3));
}

TEST(atomics, a_nan_gives_way_to_a_number) {
  float low = NAN;
  double high = NAN;
  ferry::for_each(items, [&](index_t i) {
    ferry::atomic_min(low, i % 2 ? NAN : float(i + 1));
    ferry::atomic_max(high, i % 2 ? NAN : -double(i + 1));
  });
  EXPECT_EQ(low, 1);
  EXPECT_EQ(high, -1);
}

TEST(atomics, floats_keep_their_subnormals) {
  constexpr float least = std::numeric_limits<float>::denorm_min();
  const ferry::array<float> sums{0, 3 * least, 1};
  const counts counted;
  ferry::for_each(items, [=](index_t i) {
    ferry::atomic_add(sums[0], least);
    std::atomic_ref(sums[1]).fetch_sub(0.0F * float(i));
    std::atomic_ref(sums[2]) -= 0.25F;
  });
  counted.expect_vectorized();
  EXPECT_EQ(sums.to_vector(), (std::vector{items * least, 3 * least, 1 - items * 0.25F}));
}

template <class T>
void check_turns_at_shared_addresses() {
  const auto bin = [](index_t i) { return i / 64 % 2 ? hash(i) % 3 : i / 11 % 3; };
  const ferry::array<T> counters(3);
  const auto tickets = ferry::generate(
      items, [=](index_t i) { return i % 7 ? ferry::atomic_add(counters[bin(i)], T(1)) : T(-1); });
  std::vector<T> taken[3];
  for (index_t i = 0; i < items; ++i)
    if (i % 7) taken[bin(i)].push_back(tickets[i]);
  for (int k = 0; k < 3; ++k) {
    std::ranges::sort(taken[k]);
    ASSERT_EQ(counters[k], T(taken[k].size()));
    for (std::size_t turn = 0; turn < taken[k].size(); ++turn) ASSERT_EQ(taken[k][turn], T(turn));
  }
}

TEST(atomics, lanes_that_happen_to_share_an_address_take_turns) {
  check_turns_at_shared_addresses<int>();
  check_turns_at_shared_addresses<double>();
}

TEST(atomics, a_failure_under_a_spin_lock_is_that_of_the_serial_loop) {

  has_exits_on_gpus();
  int locked = 0;
  const ferry::array<int> counts(300);
  struct guard {
    std::atomic_ref<int> flag;
    ~guard() { flag.store(0); }
  };
  const auto count = [&](index_t i) {
    while (std::atomic_ref(locked).exchange(1) != 0) {
    }
    const guard held{std::atomic_ref(locked)};
    ++counts[i];
  };
  expect_error<ferry::bounds_error>([&] { ferry::for_each(items, count); }, {"in work item 300"});
}

TEST(atomics, a_spin_lock_does_not_run_in_lockstep) {
  has_waits();
  std::atomic_flag locked;
  index_t total = 0;
  const counts counted;
  ferry::for_each(many, [&](index_t i) {
    while (locked.test_and_set(std::memory_order_acquire)) {
    }
    total += i;
    locked.clear(std::memory_order_release);
  });
  counted.expect(lanes::scalar);
  EXPECT_EQ(total, many * (many - 1) / 2);
}

TEST(atomics, a_spin_lock_with_an_exit_inside) {
  has_exits_on_gpus();
  std::atomic<int> locked = 0;
  std::vector<index_t> seen;
  ferry::for_each(items, [&](index_t i) {
    while (locked.exchange(1) != 0) {
    }
    seen.push_back(i);
    locked = 0;
  });
  std::sort(seen.begin(), seen.end());
  ASSERT_EQ(seen.size(), std::size_t(items));
  for (index_t i = 0; i < items; ++i) ASSERT_EQ(seen[i], i);
}

TEST(atomics, mutex) {
  has_exits_on_gpus();
  std::mutex mutex;
  index_t all = 0, some = 0;
  ferry::for_each(many, [&](index_t i) {
    const std::lock_guard lock(mutex);
    all += i;
  });
  ferry::for_each(many, [&](index_t i) {
    if (i % 10 != 0) return;
    const std::lock_guard lock(mutex);
    ++some;
  });
  EXPECT_EQ(all, many * (many - 1) / 2);
  EXPECT_EQ(some, many / 10 + 1);
}

} // namespace
