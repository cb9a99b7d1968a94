#include "groups/support.hpp"

using namespace support;

namespace {

index_t warp() { return ferry::default_device().lanes(); }

TEST(lanes, shuffles_in_whole_and_short_warps) {
  const index_t size = 2 * warp() + 5;
  const ferry::array<affine, 2> got(5, 2 * size);
  ferry::for_each_group(2, size, [=](item1 it) {
    const index_t i = it.global[0];
    const ferry::lanes own = it.lanes();
    got(0, i) = {std::uint32_t(own.size()), std::uint32_t(own.id())};
    got(1, i) = own.shuffle(map_of(i), 3 * own.id() + 1);
    got(2, i) = own.shuffle_down(map_of(i), 3);
    got(3, i) = own.shuffle_up(map_of(i), 2);
    got(4, i) = own.shuffle_xor(map_of(i), 6);
  });
  const auto row = [&](index_t y) { return got.slice(y, y + 1).reshape(2 * size); };
  const auto lane = [&](index_t i) { return i % size % warp(); };
  const auto from = [&](index_t i, index_t source) {
    const bool exists = source >= 0 && source < warp() && i % size - lane(i) + source < size;
    return map_of(exists ? i - lane(i) + source : i);
  };
  expect_each(row(0), [&](index_t i) { return affine{std::uint32_t(warp()), std::uint32_t(lane(i))}; });
  expect_each(row(1), [&](index_t i) { return from(i, (3 * lane(i) + 1) % warp()); });
  expect_each(row(2), [&](index_t i) { return from(i, lane(i) + 3); });
  expect_each(row(3), [&](index_t i) { return from(i, lane(i) - 2); });
  expect_each(row(4), [&](index_t i) { return from(i, lane(i) ^ 6); });
}

TEST(lanes, votes_leave_out_lanes_that_have_returned) {
  constexpr index_t size = 150;
  const ferry::array<std::uint64_t> ballots(size), votes(size);
  ferry::for_each_group(1, size, [=](item1 it) {
    const index_t i = it.local[0];
    if (i % 5 == 0) return;
    ballots[i] = it.lanes().ballot(hash(i) % 2);
    votes[i] = it.lanes().any(i == 71) + 2 * it.lanes().all(i % 5 != 0 && i != 1);
  });
  expect_each(ballots, [](index_t i) {
    std::uint64_t bits = 0;
    for (index_t lane = 0, k = i - i % warp(); lane < warp() && k < size; ++lane, ++k)
      bits |= std::uint64_t(k % 5 && hash(k) % 2) << lane;
    return i % 5 ? bits : 0;
  });
  expect_each(votes, [](index_t i) { return i % 5 ? (i / warp() == 71 / warp()) + 2 * (i >= warp()) : 0; });
}

int warp_sum(const ferry::lanes& own, int value) {
  for (int distance = own.size() / 2; distance > 0; distance /= 2) value += own.shuffle_down(value, distance);
  return value;
}

TEST(lanes, only_the_first_warp_goes_on) {
  constexpr index_t size = 256;
  const auto values = noise<int>(1, 2 * size);
  const auto got = results_of(2, size, [=](item1 it) {
    const ferry::lanes own = it.lanes();
    auto totals = ferry::shared<int>(it, own.size());
    const int part = warp_sum(own, values[it.global[0]]);
    if (own.id() == 0) totals[it.local[0] / own.size()] = part;
    it.barrier();
    if (it.local[0] < own.size())
      if (const int total = warp_sum(own, totals[own.id()]); own.id() == 0) totals[0] = total;
    it.barrier();
    return totals[0];
  });
  expect_each(got, [&](index_t i) {
    int sum = 0;
    for (index_t k = 0; k < size; ++k) sum += values[i - i % size + k];
    return sum;
  });
}

TEST(lanes, a_barrier_orders_shared_memory) {
  const auto got = results_of(2, 128, [](item1 it) {
    auto s = ferry::shared<int>(it, 128);
    const index_t i = it.local[0];
    s[i] = int(i);
    if (i >= 32) return 0;
    for (int distance = 16; distance > 0; distance /= 2) {
      it.lanes().barrier();
      if (i < distance) s[i] += s[i + distance];
    }
    it.lanes().barrier();
    return s[0];
  });
  expect_each(got, [](index_t i) { return i % 128 < 32 ? 496 : 0; });
}

TEST(lanes, warps_take_their_own_ways_between_barriers) {
  const index_t size = 3 * warp();
  const auto got = results_of(2, size, [](item1 it) {
    const ferry::lanes own = it.lanes();
    const index_t number = it.local[0] / own.size();
    index_t value = own.id(), weight = 0;
    for (int turn = 0; turn < 2 + it.group[0]; ++turn) {
      for (int step = 0; step < 4; ++step)
        if (step % 3 == number) {
          value = own.shuffle(value, own.id() + 1);
          weight += step + turn;
        } else if (step == 3) {
          value = own.shuffle(value, own.id() + 2);
        }
      it.barrier();
    }
    return value + 100 * weight;
  });
  expect_each(got, [&](index_t i) {
    const index_t number = i % size / warp(), turns = 2 + i / size, sum_of_turns = turns * (turns - 1) / 2;
    return (i + turns * (number == 0 ? 2 : 3)) % warp() +
           100 * (number == 0 ? 3 * turns + 2 * sum_of_turns : number * turns + sum_of_turns);
  });
}

} // namespace
