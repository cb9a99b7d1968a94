#include "groups/support.hpp"

#include <string>

using namespace support;

namespace {

TEST(barriers, matrix_product_with_ragged_edges) {
  constexpr index_t m = 19, n = 35, depth = 21;
  const auto a = noise<float>(1, m, depth), b = noise<float>(2, depth, n);
  const auto wanted = ferry::generate({m, n}, [=](index_t y, index_t x) {
    float sum = 0;
    for (index_t k = 0; k < depth; ++k) sum += a(y, k) * b(k, x);
    return sum;
  });
  for (const int tile : {16, 6}) {
    const ferry::array<float, 2> c(m, n);
    const counts counted;
    ferry::for_each_group(
        {ferry::ceil_div(m, tile), ferry::ceil_div(n, tile)}, {tile, tile}, [=](ferry::item<2> it) {
          auto left = ferry::shared<float>(it, {tile, tile}), right = ferry::shared<float>(it, {tile, tile});
          const int y = int(it.local[0]), x = int(it.local[1]), row = int(it.global[0]),
                    column = int(it.global[1]);
          float sum = 0;
          for (int start = 0; start < a.extent(1); start += tile) {
            left(y, x) = row < m && start + x < depth ? a(row, start + x) : 0;
            right(y, x) = column < n && start + y < depth ? b(start + y, column) : 0;
            it.barrier();
            for (int k = 0; k < tile; ++k) sum += left(y, k) * right(k, x);
            it.barrier();
          }
          if (row < m && column < n) c(row, column) = sum;
        });
    counted.expect_vectorized();
    expect_same(c, wanted);
  }
}

TEST(barriers, nested_loops_with_guarded_writes) {
  constexpr index_t size = 64;
  const auto keys = noise<int>(3, 3 * size);
  const auto sorted = results_of(3, size, [=](item1 it) {
    const index_t i = it.local[0];
    auto s = ferry::shared<int>(it, size, [&](index_t k) { return keys[it.group[0] * size + k]; });
    for (index_t run = 2; run <= it.group_size[0]; run *= 2)
      for (index_t gap = run / 2; gap > 0; gap /= 2) {
        if (const index_t other = i ^ gap; other > i && (s[i] > s[other]) == ((i & run) == 0))
          std::swap(s[i], s[other]);
        it.barrier();
      }
    return s[i];
  });
  std::vector<int> wanted = keys.to_vector();
  for (auto group = wanted.begin(); group != wanted.end(); group += size) std::sort(group, group + size);
  EXPECT_EQ(sorted.to_vector(), wanted);
}

int rotate(const item1& it, ferry::shared_array<int> s, int value, index_t by) {
  s[it.local[0]] = value;
  it.barrier();
  value = s[(it.local[0] + by) % s.size()];
  it.barrier();
  return value;
}

TEST(barriers, under_branches_that_whole_groups_take) {
  constexpr index_t size = 37;
  const auto turns = noise<int>(4, 6);
  const auto got = results_of(6, size, [=](item1 it) {
    auto s = ferry::shared<int>(it, size);
    int value = int(it.local[0]);
    for (int turn = 0; turn < turns[it.group[0]] % 5; ++turn)
      value = (it.group[0] + turn) % 2 ? rotate(it, s, value, 1) : rotate(it, s, value, 2);
    return value;
  });
  expect_each(got, [&](index_t i) {
    index_t by = 0;
    for (int turn = 0; turn < turns[i / size] % 5; ++turn) by += (i / size + turn) % 2 ? 1 : 2;
    return (i + by) % size;
  });
}

TEST(barriers, a_branch_that_only_the_data_shows_to_be_common) {
  constexpr index_t size = 20;
  const auto by = ferry::generate(4 * size, [](index_t i) { return int(i / size); });
  const auto got = results_of(4, size, [=](item1 it) {
    auto s = ferry::shared<int>(it, size);
    int value = int(it.local[0]);
    for (int turn = 0; turn < by[it.global[0]]; ++turn) value = rotate(it, s, value, 1);
    return by[it.global[0]] % 2 ? rotate(it, s, value, 5) : rotate(it, s, value, 0);
  });
  expect_each(got, [](index_t i) { return (i + i / size + i / size % 2 * 5) % size; });
}

TEST(barriers, items_that_have_returned_count_as_arrived) {
  constexpr index_t size = 50;
  const ferry::array<int> out(2 * size);
  ferry::for_each_group(2, size, [=](item1 it) {
    const index_t i = it.local[0];
    auto s = ferry::shared<int>(it, size);
    for (int turn = 0;; ++turn) {
      if (turn == i % 7) return;
      ++s[i];
      it.barrier();
      out[it.global[0]] += s[(i + 1) % size];
      it.barrier();
    }
  });
  expect_each(out, [](index_t i) {
    index_t sum = 0;
    for (index_t turn = 1; turn <= i % size % 7; ++turn) sum += std::min(turn, (i + 1) % size % 7);
    return sum;
  });
}

TEST(barriers, items_may_come_to_one_barrier_in_different_turns) {
  const auto got = results_of(2, 24, [](item1 it) {
    int seen = -1;
    for (int turn = 0; turn < it.group_size[0]; ++turn)
      if (turn == it.local[0]) {
        it.barrier();
        seen = turn;
      }
    return seen;
  });
  expect_each(got, [](index_t i) { return i % 24; });
}

TEST(barriers, private_arrays_and_counters_last) {
  constexpr index_t size = 19, length = 300;
  const auto in = noise<int>(5, 2 * size * length);
  const auto got = results_of(2, size, [=](item1 it) {
    struct {
      double wide;
      char narrow;
    } mixed[5]{};
    int own[length];
    const int* walk = &in[it.group[0] * size * length + it.local[0]];
    for (int k = 0, at = int(it.local[0]); k < length; ++k, walk += size, at += 3) {
      own[k] = *walk + at;
      mixed[own[k] % 5].wide += 0.5;
      mixed[k % 5].narrow ^= 1;
      it.barrier();
    }
    return own[hash(it.global[0]) % length] + own[7] + int(2 * mixed[it.local[0] % 5].wide) + mixed[1].narrow;
  });
  expect_each(got, [&](index_t i) {
    const auto own = [&](index_t k) {
      return in[i / size * size * length + i % size + k * size] + i % size + 3 * k;
    };
    index_t hits = 0;
    for (index_t k = 0; k < length; ++k) hits += own(k) % 5 == i % size % 5;
    return own(hash(i) % length) + own(7) + hits;
  });
}

TEST(barriers, items_that_exit_go_on_with_their_group) {
  has_exits_on_gpus();
  constexpr index_t size = 45;
  const counts counted;
  const auto got = results_of(3, size, [](item1 it) {
    auto s = ferry::shared<int>(it, size);
    int value = rotate(it, s, int(it.local[0]), 1);
    std::string text;
    if (it.local[0] % 9 == 4) text.assign(100 + it.local[0], 'x');
    for (int turn = 0; turn < 3; ++turn) value = rotate(it, s, value, 2);
    return value + 1000 * it.reduce(int(text.size()), std::plus<>{}) + it.lanes().shuffle_xor(0, 1);
  });
  EXPECT_EQ(counted.resumed(), 15);
  expect_each(got, [](index_t i) { return (i + 7) % size + 1000 * (500 + 4 + 13 + 22 + 31 + 40); });
}

TEST(barriers, a_kernel_whose_every_item_exits) {
  has_exits_on_gpus();
  const auto got = results_of(2, 33, [](item1 it) {
    const std::vector<index_t> own(it.local[0] + 1, 2);
    return it.scan(own.back() * std::ssize(own), std::plus<>{}) + std::ssize(own);
  });
  expect_each(got, [](index_t i) { return (i % 33 + 1) * (i % 33 + 3); });
}

} // namespace
