#include "support/oracle.hpp"

#include <array>
#include <climits>
#include <span>
#include <vector>

using namespace support;

namespace {

/// A launch of `items` items of `f` throws an `Error`.
template <class Error, class F>
void expect_failure(F f, texts parts, place where = place::current()) {
  const counts counted;
  expect_error<Error>([&] { ferry::generate(items, f); }, parts, where);
  counted.expect(lanes::vector, where);
}

TEST(checks, the_message_names_the_line_the_index_the_extent_and_the_item) {
  const ferry::array<int, 2> image(20, 100);
  const auto shifted = [=](index_t y, index_t x) { image(y, x + (y >= 17)) = 1; };
  const std::string line = line_text(-1);
  expect_error<ferry::bounds_error>(
      [&] { ferry::for_each({20, 100}, shifted); },
      {line + " index 100 is outside extent 100 of dimension 1 of 'image', in work item (17, 99)"});
  EXPECT_EQ(image(17, 98), 1);
  EXPECT_EQ(image(16, 99), 1);
}

TEST(checks, each_dimension_on_its_own) {
  const ferry::array<int, 3> box(4, 5, 40);
  const auto launch = [&](index_t dz, index_t dy, index_t dx) {
    return ferry::sum({4, 5, 40},
                      [=](index_t z, index_t y, index_t x) { return box(z + dz, y + dy, x + dx); });
  };
  expect_error<ferry::bounds_error>([&] { launch(1, 0, 0); }, {"index 4", "dimension 0", "item (3, 0, 0)"});
  expect_error<ferry::bounds_error>([&] { launch(0, 1, 0); }, {"index 5", "dimension 1", "item (0, 4, 0)"});
  expect_error<ferry::bounds_error>([&] { launch(0, 0, -1); }, {"index -1", "dimension 2", "item (0, 0, 0)"});
  EXPECT_EQ(launch(0, 0, 0), 0);
}

TEST(checks, indices_that_look_small_in_32_bits_or_wrap) {
  const ferry::array<int> in(items);
  for (const index_t far : {index_t(1) << 32, -(index_t(1) << 32), index_t(1) << 62, INT64_MIN}) {
    const std::string index = "index " + std::to_string(far);
    expect_failure<ferry::bounds_error>([=](index_t i) { return in[far + i]; }, {index, "work item 0"});
    expect_failure<ferry::bounds_error>([=](index_t i) { return in[i == 40 ? far : i]; },
                                        {index, "work item 40"});
    expect_failure<ferry::bounds_error>([=](index_t i) { return in[std::uint64_t(far) * i]; },
                                        {index, "work item 1"});
  }
}

TEST(checks, empty_arrays_and_slices) {
  const ferry::array<int> none, whole(2 * items);
  expect_failure<ferry::bounds_error>([=](index_t i) { return none[i]; }, {"index 0 is outside extent 0"});
  expect_failure<ferry::bounds_error>([part = whole.slice(5, 105)](index_t i) { return part[i]; },
                                      {"index 100 is outside extent 100", "'part'"});
  expect_failure<ferry::bounds_error>(
      [=](index_t i) { return whole.slice(i, 3 * i + 1)[0]; },
      {"slice: the range from 688 to 2065 is outside extent 2062", "item 688"});
}

TEST(checks, a_check_in_a_loop_does_not_throw_early) {
  const ferry::array<int> in(10), progress(items);
  expect_error<ferry::bounds_error>(
      [&] {
        ferry::for_each(items, [=](index_t i) {
          for (index_t k = 0; k <= i / 4; ++k) progress[i] += in[k] + 1;
        });
      },
      {"index 10", "work item 40"});
  for (index_t i = 0; i < 40; ++i) EXPECT_EQ(progress[i], i / 4 + 1);
  EXPECT_EQ(progress[40], 10);
}

TEST(checks, vectors) {
  std::vector<int> list(100), none;
  const auto read = [&](index_t i) { return list[i]; };
  const std::string line = line_text(-1);
  expect_failure<ferry::bounds_error>(
      read, {line + " index 100 is outside extent 100 of 'list', in work item 100"});
  expect_failure<ferry::bounds_error>([&](index_t i) { return i == 9 ? none.front() : 0; },
                                      {"extent 0", "item 9"});
  expect_failure<ferry::bounds_error>([&](index_t i) { return i == 8 ? none.back() : 0; },
                                      {"extent 0", "item 8"});
  expect_failure<std::out_of_range>([&](index_t i) { return list.at(i); }, {"100"});
}

TEST(checks, spans_and_fixed_size_arrays) {
  int plain[50] = {}, grid[4][8] = {};
  const std::array<int, 30> fixed{};
  const std::span<int> view(plain, 20);
  expect_failure<ferry::bounds_error>([=](index_t i) { return view[i]; },
                                      {"index 20 is outside extent 20", "'view'"});
  expect_failure<ferry::bounds_error>([&](index_t i) { return fixed[i]; }, {"index 30 is outside extent 30"});
  expect_failure<ferry::bounds_error>([&](index_t i) { return plain[i]; }, {"index 50 is outside extent 50"});
  expect_failure<ferry::bounds_error>([&](index_t i) { return grid[0][i]; }, {"index 8 is outside extent 8"});
  expect_failure<ferry::bounds_error>(
      [](index_t i) {
        int own[6] = {};
        own[5 - i] = 1;
        return own[i % 6];
      },
      {"index -1 is outside extent 6", "work item 6"});
}

TEST(checks, the_address_past_the_end_is_no_error) {
  int plain[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  check_vectorized([&](index_t i) { return &plain[i % 9] - plain; });
}

TEST(checks, a_failed_container_check_cannot_be_caught) {
  const std::vector<int> list(10);
  expect_failure<ferry::bounds_error>(
      [&](index_t i) {
        try {
          return list[i];
        } catch (...) {
          return -1;
        }
      },
      {"work item 10"});
}

TEST(checks, division_by_zero) {
  const auto quotient = [](index_t i) { return 1000 / int(i - 12); };
  const std::string line = line_text(-1);
  expect_failure<ferry::arithmetic_error>(quotient, {line + " integer division by zero, in work item 12"});
  expect_failure<ferry::arithmetic_error>([](index_t i) { return 7U % std::uint8_t(i + 1); }, {"item 255"});
  expect_failure<ferry::arithmetic_error>(
      [zero = ferry::constant(0)](index_t i) { return i < 70 ? i : i / zero; },
      {"division by zero", "item 70"});
  const index_t zero = ferry::array<int>(1)[0];
  expect_failure<ferry::arithmetic_error>([=](index_t i) { return i % zero; },
                                          {"division by zero", "item 0"});
}

TEST(checks, division_of_the_lowest_value) {
  const int minus_one = ferry::array<int>(1)[0] - 1;
  expect_failure<ferry::arithmetic_error>([=](index_t i) { return (i == 33 ? INT_MIN : 5) / minus_one; },
                                          {"the lowest value by -1", "item 33"});
  expect_failure<ferry::arithmetic_error>([](index_t i) { return INT64_MIN % (2 * i - 41); },
                                          {"the lowest value by -1", "item 20"});
}

TEST(checks, can_be_switched_off) {
  if (is_precompiled()) GTEST_SKIP() << "precompiled code always checks";
  const auto whole = noise<int>(1, items);
  whole.prefetch(); // a device is sent the slice only
  const auto past_the_slice = [part = whole.slice(0, 10)](index_t i) { return part[i]; };
  expect_same(ferry::generate(items, past_the_slice, {.checked = false}), whole);
  expect_failure<ferry::bounds_error>(past_the_slice, {"work item 10"});
}

} // namespace
