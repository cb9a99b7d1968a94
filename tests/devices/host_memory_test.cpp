// Vectors, spans and variables are copied around a launch.
#include "support/library_call.hpp"
#include "transfers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <thread>

using namespace support;

namespace {

TEST(host_memory, what_is_read_goes_up_and_what_is_written_comes_down) {
  std::vector<int> in = counting(items).to_vector(), updated = in, overwritten = in, unused = in;
  int scale = 2;
  expect_moved(2 * bytes, 2 * bytes, [&] {
    ferry::for_each(items, [&](index_t i) {
      updated[i] += scale + int(unused.size() - in.size());
      overwritten[i] = in[i] + scale;
    });
  });
  expect_counting(updated.data(), items, 2);
  expect_counting(overwritten.data(), items, 2);
}

TEST(host_memory, overlapping_spans_are_one_buffer) {
  std::vector<int> all = counting(2 * items + 1).to_vector();
  const std::span<int> first(all.data(), 2 * items), second(all.data() + 1, 2 * items);
  const counts counted;
  ferry::for_each(items, [=](index_t i) {
    first[2 * i + 1] += 4;
    second[2 * i] -= 1;
    first[2 * i] += 3;
  });
  EXPECT_EQ(counted.uploaded(), on_gpu() ? 2 * bytes + 4 : 0);
  expect_counting(all.data(), 2 * items, 3);
}

TEST(host_memory, only_what_was_stored_is_written_back) {
  struct {
    std::array<char, 64> letters{};
    char beside = 0;
  } shared;
  // Were the whole object written back, the other thread would lose some of its counts.
  std::atomic<bool> done = false;
  int increments = 0;
  std::jthread other([&] {
    for (; !done; ++increments) std::atomic_ref(shared.beside)++;
  });
  for (int round = 0; round < 50; ++round) ferry::for_each(64, [&shared](index_t i) { ++shared.letters[i]; });
  done = true;
  other.join();
  EXPECT_EQ(shared.beside, static_cast<char>(increments));
  EXPECT_EQ(std::ranges::count(shared.letters, 50), 64);
}

TEST(host_memory, read_only_memory_is_left_alone) {
  static constexpr int fixed[4] = {1, 2, 3, 4};
  std::vector<int> changed(items);
  const std::span<int> choices[2] = {changed, {const_cast<int*>(fixed), 4}};
  ferry::for_each(items, [&](index_t i) { choices[i >= items][i] = choices[1][i % 4]; });
  EXPECT_EQ(changed[1030], 3);
}

TEST(host_memory, a_failure_keeps_the_lower_items_stores) {
  std::vector<int> out = counting(items).to_vector();
  expect_error<ferry::arithmetic_error>(
      [&] { ferry::for_each(items, [&](index_t i) { out[i] = int(i + 3 + 0 / (i - 700)); }); },
      {"work item 700"});
  expect_counting(out.data(), 700, 2);
  EXPECT_EQ(out[700], 701);
}

TEST(host_memory, more_scalars_than_a_device_takes_as_parameters) {
  std::array<index_t, 500> many{};
  for (index_t k = 0; k < 500; ++k) many[k] = hash(k);
  check_vectorized([many](index_t i) {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      index_t total = 0;
      for (const index_t part : {(many[K] ^ i)...}) total += part;
      return total;
    }(std::make_index_sequence<500>());
  });
}

TEST(host_memory, a_stored_pointer_is_the_hosts) {
  const auto numbers = counting(items);
  std::vector<int> list(items);
  const auto pointers = ferry::generate(items, [&](index_t i) { return i % 2 ? &numbers[i] : &list[i]; });
  for (index_t i = 0; i < items; ++i) ASSERT_EQ(pointers[i], i % 2 ? &numbers[i] : &list[i]);
}

std::vector<int> global_list;
struct {
  int bias = 3;
  std::vector<short> weights{1, 2};
  std::span<int> results;
} global_settings;

TEST(host_memory, global_containers) {
  for (const index_t n : {items, 3 * items}) {
    std::vector<int> results(n);
    global_list = counting(n).to_vector();
    global_settings.results = results;
    ferry::for_each(n, [](index_t i) {
      global_list[i] += global_settings.weights.back();
      global_settings.results[i] = global_list[i] + global_settings.bias;
    });
    expect_counting(global_list.data(), n, 2);
    expect_counting(results.data(), n, 5);
  }
}

struct holder {
  static inline std::vector<char> bytes;
};

TEST(host_memory, containers_in_static_variables_and_in_other_files) {
  static const std::vector<int> steps{3, 4};
  holder::bytes.assign(items, 1);
  library_table = {5, 6, 7};
  const auto step = [](auto i) { return steps[i % 2] + holder{}.bytes[i]++; };
  const index_t total = ferry::sum(items, [=](index_t i) {
    int own = step(i);
    for (const int value : library_table) own += value;
    return own;
  });
  EXPECT_EQ(total, items * (4 + 18) + items / 2);
  EXPECT_EQ(holder::bytes, std::vector<char>(items, 2));
}

} // namespace
