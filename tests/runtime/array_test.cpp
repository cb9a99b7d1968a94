// The array interface, on the host. It launches nothing, so any C++20 compiler builds it.
#include "support/expect.hpp"

#include <array>
#include <complex>
#include <numeric>
#include <ranges>
#include <span>
#include <variant>

using namespace support;

namespace {

using ints = std::vector<int>;

template <class... Sizes>
auto counting(Sizes... sizes) {
  ferry::array<int, sizeof...(Sizes)> result(sizes...);
  const auto values = result.write();
  std::iota(values.begin(), values.end(), 0);
  return result;
}

static_assert(std::ranges::contiguous_range<ferry::host_guard<int>>);
static_assert(std::is_same_v<decltype(ferry::array<int>().read()[0]), const int&>);
static_assert(std::is_same_v<decltype(std::declval<const ferry::array<int>&>()[0]), int&>);
static_assert(!std::is_assignable_v<ferry::array<int>, ferry::array<int>>);
static_assert(std::is_base_of_v<std::runtime_error, ferry::error>);

TEST(array, is_value_initialized_even_in_reused_memory) {
  for (const index_t n : {5, 5000, 3000000})
    for (int round = 0; round < 3; ++round) {
      const ferry::array<int> a(n);
      ASSERT_EQ(a.to_vector(), ints(n, 0));
      a.fill(-1);
    }
  struct preset {
    int value = 7;
  };
  EXPECT_EQ(ferry::array<preset>(3)[2].value, 7);
  EXPECT_EQ(ferry::array<int preset::*>(3)[2], nullptr);
  EXPECT_EQ((ferry::array<std::variant<int, float>>(3)[2].index()), 0U);
}

TEST(array, honours_the_alignment_of_its_elements) {
  struct alignas(1024) wide {
    char letter;
  };
  for (const int n : {1, 3, 5000})
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&ferry::array<wide>(n)[0]) % 1024, 0U);
}

TEST(array, is_row_major) {
  const auto a = counting(2, 3U, short(4), std::size_t(5));
  EXPECT_EQ(a.size(), 120);
  EXPECT_EQ(a.extent(2), 4);
  EXPECT_EQ(a.shape(), ferry::shape(2, 3, 4, 5));
  EXPECT_EQ(a(1, 2, 1, 3), 108);
  a.set(1, 0, 0, 1, -1);
  EXPECT_EQ(a.get(1, 0, 0, 1), -1);
  EXPECT_EQ(a.read()[61], -1);
}

TEST(array, copies_what_it_is_made_from) {
  ints source{1, 2, 3, 4, 5, 6};
  const ferry::array from_range(source);
  const ferry::array<int, 2> from_pointer(source.data(), 2, 3);
  const ferry::array<int> from_span(std::span<const int>(source).subspan(4));
  source[5] = 0;
  EXPECT_EQ(from_range.to_vector(), (ints{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(from_pointer(1, 2), 6);
  EXPECT_EQ(from_span.to_vector(), (ints{5, 6}));
  EXPECT_EQ((ferry::array<int>{7, 8}.to_vector()), (ints{7, 8}));
  EXPECT_EQ((ferry::array<bool>{true, false}.to_vector()), (std::vector<bool>{true, false}));
}

TEST(array, empty_ones_support_everything) {
  for (const auto& a : {ferry::array<int, 2>(), ferry::array<int, 2>(0, 7), counting(3, 4).slice(3, 3)}) {
    a.fill(1);
    a.assign(a.clone());
    a.assign(ints{});
    EXPECT_TRUE(a.empty());
    EXPECT_TRUE(a.read().empty());
    EXPECT_TRUE(a.reshape(0).to_vector().empty());
  }
}

TEST(array, handles_share_and_clones_do_not) {
  const auto a = counting(4);
  ferry::array<int> shared;
  shared = a;
  const auto cloned = a.clone();
  shared[1] = 9;
  EXPECT_EQ(a.to_vector(), (ints{0, 9, 2, 3}));
  EXPECT_EQ(cloned.to_vector(), (ints{0, 1, 2, 3}));
  shared = shared.slice(1, 3);
  const ferry::array<int> moved = std::move(shared);
  EXPECT_EQ(moved.to_vector(), (ints{9, 2}));
}

TEST(array, slices_and_guards_keep_the_elements_alive) {
  const index_t n = 1 << 22;
  const auto part = counting(n).slice(n - 2, n);
  const auto guard = counting(n).read();
  ferry::array<int>(n).fill(-1);
  EXPECT_EQ(part[1], n - 1);
  EXPECT_EQ(guard[5], 5);
}

TEST(array, slice_and_reshape_share) {
  const auto a = counting(4, 3);
  a.slice(1, 3).reshape(2, 1, 3)(1, 0, 2) = -1;
  EXPECT_EQ(a(2, 2), -1);
  EXPECT_EQ(a.slice(1, 3).shape(), ferry::shape(2, 3));
  expect_error<ferry::usage_error>([&] { return a.reshape(5, 2); },
                                   {"reshape: shape {5, 2} does not match shape {4, 3}"});
  expect_error<ferry::usage_error>([&] { return a.reshape(-4, -3); }, {"{-4, -3}"});
  expect_error<ferry::bounds_error>([&] { return a.slice(2, 5); }, {line_text(0), "from 2 to 5", "extent 4"});
  expect_error<ferry::bounds_error>([&] { return a.slice(-1, 2); }, {"from -1 to 2"});
  expect_error<ferry::usage_error>([&] { return a.slice(3, 2); }, {"negative size"});
}

TEST(array, sections) {
  const auto a = counting(4, 5);
  const auto part = a.section({1, 2}, {2, 2});
  EXPECT_FALSE(part.contiguous());
  EXPECT_EQ(part.to_vector(), (ints{7, 8, 12, 13}));
  EXPECT_EQ(part.slice(1, 2).read()[1], 13);
  part.fill(-1);
  part.section({0, 1}, {2, 1}).assign({-2, -3});
  EXPECT_EQ(a.slice(1, 3).to_vector(), (ints{5, 6, -1, -2, 9, 10, 11, -1, -3, 14}));
  expect_error<ferry::usage_error>([&] { return part.read(); }, {"contiguous", "clone()"});
  expect_error<ferry::bounds_error>([&] { return part(0, 2); },
                                    {"index 2 is outside extent 2 of dimension 1"});
  expect_error<ferry::bounds_error>([&] { return a.section({0, 4}, {1, 2}); }, {"section", "dimension 1"});
  expect_error<ferry::bounds_error>([&] { return a.section({1, 0}, {INT64_MAX, 1}); }, {"section"});
}

TEST(array, reinterpret) {
  const ferry::array<float, 2> a(3, 4);
  const auto pairs = a.reinterpret<std::complex<float>>();
  EXPECT_EQ(pairs.shape(), ferry::shape(3, 2));
  pairs(2, 1) = {1, 2};
  EXPECT_EQ(a(2, 3), 2);
  expect_error<ferry::usage_error>([&] { return a.reinterpret<std::array<float, 3>>(); }, {"whole number"});
  expect_error<ferry::usage_error>([&] { return a.reshape(12).slice(1, 3).reinterpret<double>(); },
                                   {"not aligned"});
}

TEST(array, assign_copies_even_when_the_two_overlap) {
  const auto a = counting(6);
  a.slice(1, 6).assign(a.slice(0, 5));
  EXPECT_EQ(a.to_vector(), (ints{0, 0, 1, 2, 3, 4}));
  const auto b = counting(3, 3);
  b.section({1, 1}, {2, 2}).assign(b.section({0, 0}, {2, 2}));
  EXPECT_EQ(b.to_vector(), (ints{0, 1, 2, 3, 0, 1, 6, 3, 4}));
  expect_error<ferry::usage_error>([&] { b.assign(counting(1, 9)); },
                                   {"assign: shape {1, 9} does not match shape {3, 3}"});
  expect_error<ferry::usage_error>([&] { b.assign(ints(8)); }, {"assign: shape 8"});
}

TEST(array, fill_with_one_of_its_own_odd_sized_elements) {
  using triple = std::array<char, 3>;
  const ferry::array<triple> a(10007);
  a[5000] = {1, 2, 3};
  a.fill(a[5000]);
  EXPECT_EQ(a.to_vector(), std::vector<triple>(10007, {1, 2, 3}));
}

TEST(array, checks_indices_on_the_host) {
  const auto a = counting(2, 3);
  expect_error<ferry::bounds_error>([&] { return a(0, 3); },
                                    {line_text(-1), "index 3 is outside extent 3 of dimension 1"});
  expect_error<ferry::bounds_error>([&] { return a.get(-1, 0); }, {line_text(0), "index -1", "dimension 0"});
  expect_error<ferry::bounds_error>([&] { a.set(2, 0, 1); }, {line_text(0), "index 2"});
  expect_error<ferry::bounds_error>([&] { return a.read()[6]; }, {"index 6 is outside extent 6"});
  expect_error<ferry::bounds_error>([&] { return a.extent(2); }, {"index 2"});
}

TEST(array, bad_sizes) {
  const index_t huge = index_t(1) << 40;
  expect_error<ferry::usage_error>([] { return ferry::array<int>(-1); },
                                   {"ferry::array: the size -1 is negative"});
  expect_error<ferry::usage_error>([] { return ferry::array<int, 2>(-2, -3); }, {"{-2, -3} is negative"});
  expect_error<ferry::usage_error>([&] { return ferry::array<int, 2>(huge, huge); }, {"too large"});
  expect_error<ferry::usage_error>([&] { return ferry::array<double>(huge << 21); }, {"too large"});
  expect_error<ferry::device_error>([&] { return ferry::array<char>(huge << 20); }, {"not enough memory"});
  expect_error<ferry::usage_error>([] { return ferry::array<int>(static_cast<const int*>(nullptr), 3); },
                                   {"null"});
}

} // namespace
