#include "groups/support.hpp"

#include <atomic>
#include <complex>

using namespace support;

namespace {

TEST(shared, starts_as_zeros_in_every_group_and_turn) {
  const auto got = results_of(9, 21, [](item1 it) {
    int seen = 0;
    for (int turn = 0; turn < 2; ++turn) {
      auto s = ferry::shared<int>(it, 50);
      for (const int value : s) seen += value;
      it.barrier();
      s[2 * it.local[0]] = 7;
    }
    return seen;
  });
  expect_each(got, [](index_t) { return 0; });
}

TEST(shared, what_the_group_does_not_overwrite_stays_zero) {
  const auto got = results_of(9, 32, [](item1 it) {
    const index_t i = it.local[0];
    auto whole = ferry::shared<int>(it, 32), most = ferry::shared<int>(it, 33),
         some = ferry::shared<int>(it, 32);
    whole[i] = 1;
    most[i] = 10;
    if (it.group[0] % 2 == 0) some[i] = 100;
    it.barrier();
    const int seen = whole[31 - i] + most[i + 1] + some[i];
    it.barrier();
    most[i + 1] = 5;
    return seen;
  });
  expect_each(got, [](index_t i) { return 1 + 10 * (i % 32 < 31) + 100 * (i / 32 % 2 == 0); });
}

TEST(shared, is_filled_whole_by_the_items_that_are_left) {
  const ferry::array<int> sums(5 * 40), calls(1);
  ferry::for_each_group(5, 40, [=](item1 it) {
    if (it.local[0] % 3 != 1) return;
    auto zeros = ferry::shared<int>(it, 40);
    auto table = ferry::shared<int>(it, {3, 5, 7}, [&](index_t z, index_t y, index_t x) {
      ferry::atomic_add(calls[0], 1);
      return int(100 * z + 10 * y + x);
    });
    zeros[it.local[0]] = 9;
    it.barrier();
    sums[it.global[0]] = table(it.local[0] % 3 + 1, 4, it.local[0] % 7) + zeros[it.local[0] - 1];
    it.barrier();
    zeros[it.local[0] - 1] = 1000;
  });
  EXPECT_EQ(calls[0], 5 * 105);
  expect_each(sums, [](index_t i) { return i % 40 % 3 == 1 ? 240 + i % 40 % 7 : 0; });
}

TEST(shared, sizes_that_come_from_the_data) {
  const ferry::array<int> lengths{0, 1, 500, 37};
  const auto got = results_of(4, 16, [=](item1 it) {
    struct counted {
      short number = 3;
    };
    const int n = lengths[it.group[0]];
    auto letters = ferry::shared<char>(it, n, [](index_t) { return 'a'; });
    auto points = ferry::shared<std::complex<double>>(
        it, n + 1, [](index_t k) { return std::complex<double>(1, double(k)); });
    auto threes = ferry::shared<counted>(it, n);
    double sum = points[n].imag();
    for (int k = 0; k < n; ++k) sum += letters[k] + points[k].real() + threes[k].number;
    return sum;
  });
  expect_each(got, [&](index_t i) { return lengths[i / 16] * ('a' + 5); });
}

TEST(shared, all_that_the_device_has) {
  const auto n = static_cast<index_t>(ferry::default_device().max_shared_bytes() / 8);
  const auto got = results_of(1, 128, [=](item1 it) {
    return ferry::shared<index_t>(it, n, [](index_t k) { return k; })[n - 1 - it.local[0]];
  });
  expect_each(got, [&](index_t i) { return n - 1 - i; });
}

TEST(shared, handles_that_are_picked_at_run_time) {
  const auto global = noise<int>(1, 24);
  const auto got = results_of(2, 24, [=](item1 it) {
    const index_t i = it.local[0];
    const ferry::shared_array<int> buffers[] = {ferry::shared<int>(it, 24), ferry::shared<int>(it, 24)};
    const int turns = int(it.group[0]) + 2;
    buffers[0][i] = int(i);
    for (int turn = 0; turn < turns; ++turn) {
      it.barrier();
      buffers[(turn + 1) % 2][i] = buffers[turn % 2][(i + 1) % 24];
    }
    const int* either[] = {&global[i], &buffers[turns % 2][i]};
    return *either[hash(i) % 2];
  });
  expect_each(got, [&](index_t i) { return hash(i % 24) % 2 ? (i + i / 24 + 2) % 24 : global[i % 24]; });
}

template <class T>
void check_atomics() {
  constexpr index_t size = 70;
  const auto got = results_of(2, size, [](item1 it) {
    const index_t i = it.local[0];
    auto s = ferry::shared<T>(it, 8);
    ferry::atomic_add(s[i % 3], T(i));
    ferry::atomic_min(s[3], T(5 - i));
    ferry::atomic_max(s[4], T(i - 5));
    std::atomic_ref(s[5]).fetch_add(T(2));
    std::atomic_thread_fence(std::memory_order_seq_cst);
    const std::atomic_ref last(s[6]);
    for (T seen = last.load(); !last.compare_exchange_weak(seen, seen + 3);) {
    }
    if (ferry::atomic_add(s[7], T(1)) == T(size - 1)) ferry::atomic_add(s[5], T(1));
    it.barrier();
    return s[i % 8];
  });
  const T wanted[] = {828, 782, 805, -64, 64, 141, 210, 70};
  expect_each(got, [&](index_t i) { return wanted[i % size % 8]; });
}

TEST(shared, atomics) {
  check_atomics<int>();
  check_atomics<std::int64_t>();
  check_atomics<float>();
  check_atomics<double>();
}

TEST(shared, a_histogram) {
  const auto data = noise<int>(2, 3001);
  const ferry::array<unsigned> bins(100);
  const counts counted;
  ferry::for_each_group(3, 96, [=](item1 it) {
    auto own = ferry::shared<unsigned>(it, bins.size());
    for (index_t i = it.global[0]; i < data.size(); i += it.group_count[0] * it.group_size[0])
      ferry::atomic_add(own[data[i] / 10], 1);
    it.barrier();
    for (index_t k = it.local[0]; k < own.size(); k += it.group_size[0]) ferry::atomic_add(bins[k], own[k]);
  });
  counted.expect_vectorized();
  expect_each(bins, [&](index_t k) {
    return std::ranges::count_if(data.read(), [&](int value) { return value / 10 == k; });
  });
}

TEST(shared, spin_locks_make_progress) {
  has_waits();
  const auto got = results_of(3, 70, [](item1 it) {
    auto s = ferry::shared<int>(it, 2);
    const std::atomic_ref lock(s[0]);
    while (lock.exchange(1, std::memory_order_acquire) != 0) {
    }
    s[1] += 2;
    lock.store(0, std::memory_order_release);
    it.barrier();
    return s[1];
  });
  expect_each(got, [](index_t) { return 140; });
}

TEST(shared, an_item_may_wait_for_a_later_one) {
  has_waits();
  const auto got = results_of(2, 40, [](item1 it) {
    auto s = ferry::shared<int>(it, 2);
    const std::atomic_ref served(s[0]);
    while (served != 39 - it.local[0]) {
    }
    const int place = s[1]++;
    ++served;
    return place;
  });
  expect_each(got, [](index_t i) { return 39 - i % 40; });
}

TEST(shared, loops_that_wait_for_nobody_stay_on_the_device) {
  const ferry::array<float> peak(1);
  const ferry::array<int> head(1), done(500);
  ferry::for_each_group(2, 64, [=](item1 it) {
    const std::atomic_ref top(peak[0]);
    for (float seen = top; !top.compare_exchange_weak(seen, std::max(seen, float(it.global[0])));) {
    }
    it.barrier();
    for (int job = 0; (job = ferry::atomic_add(head[0], 1)) < done.size();) done[job] += job;
    for (index_t k = 0; k < it.local[0] && std::atomic_ref(head[0]) > 0; ++k) top.fetch_add(0);
  });
  EXPECT_EQ(peak[0], 127);
  expect_each(done, [](index_t i) { return i; });
}

TEST(shared, a_lock_made_of_an_update_loop) {
  has_waits();
  const auto got = results_of(3, 70, [](item1 it) {
    auto s = ferry::shared<int>(it, 2);
    const std::atomic_ref lock(s[0]);
    for (int seen = 0; !lock.compare_exchange_weak(seen, seen | 1) || seen & 1;) {
    }
    s[1] += 2;
    lock = 0;
    it.barrier();
    return s[1];
  });
  expect_each(got, [](index_t) { return 140; });
}

} // namespace
