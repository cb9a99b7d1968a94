// Shapes, options, devices and statistics.
#include "support/oracle.hpp"

#include <algorithm>
#include <span>
#include <thread>

using namespace std::chrono_literals;
using namespace support;

namespace {

TEST(launch, generate_has_the_shape_and_the_type_that_it_is_given) {
  const ferry::array<short, 3> box =
      ferry::generate({2, 3, 4}, [](auto z, auto y, auto x) { return short(z * 100 + y * 10 + x); });
  EXPECT_EQ(box.shape(), ferry::shape(2, 3, 4));
  EXPECT_EQ(box(1, 2, 3), 123);
  EXPECT_EQ(ferry::generate({0, 5}, [](index_t, index_t x) { return x; }).shape(), ferry::shape(0, 5));
}

TEST(launch, generate_needs_no_default_constructor) {
  struct boxed {
    explicit boxed(index_t given) : value(given) {}
    index_t value;
  };
  EXPECT_EQ(ferry::generate(50, [](index_t i) { return boxed(i); })[49].value, 49);
}

TEST(launch, a_guard_shows_what_a_launch_writes) {
  const ferry::array<int> a(items);
  const auto reader = a.read();
  const auto writer = a.write();
  writer[7] = 5;
  ferry::for_each(items, [=](index_t i) { a[i] += 2; });
  EXPECT_EQ(reader[7], 7);
}

TEST(launch, bad_sizes) {
  const auto line = [](index_t) { return 1; };
  const auto plane = [](index_t, index_t) { return 1; };
  const index_t huge = index_t(1) << 40;
  expect_error<ferry::usage_error>([&] { ferry::for_each(-1, line); }, {"for_each: the size -1 is negative"});
  expect_error<ferry::usage_error>([&] { ferry::for_each(std::size_t(0) - 1, line); },
                                   {"for_each: the size"});
  expect_error<ferry::usage_error>([&] { ferry::for_each({0, -2}, plane); }, {"{0, -2} is negative"});
  expect_error<ferry::usage_error>([&] { ferry::sum({huge, huge}, plane); }, {"sum: ", "too large"});
  expect_error<ferry::usage_error>([&] { ferry::generate(-5, line); }, {"generate: the size -5"});
  expect_error<ferry::device_error>([&] { ferry::generate(huge << 19, line); }, {"not enough memory"});
}

TEST(launch, statistics) {
  const counts counted;
  for (int round = 0; round < 3; ++round) ferry::generate(items, [](index_t i) { return i; });
  EXPECT_EQ(counted.launches(), 3);
  EXPECT_EQ(counted.compilations(), unless_precompiled(1));
  EXPECT_EQ(counted.cache_hits(), 3 - unless_precompiled(1));
  EXPECT_EQ(counted.resumed(), 0);
  const ferry::statistics totals = ferry::stats();
  EXPECT_EQ(totals.bytes_to_device + totals.bytes_to_host + totals.host_fallbacks, 0U);
}

/// Whether a launch with these options checks its indices.
bool checks(const ferry::options& chosen = {}) {
  const int whole[2] = {};
  const std::span<const int> part(whole, 1);
  try {
    ferry::generate(2, [=](index_t i) { return part[i]; }, chosen);
    return false;
  } catch (const ferry::bounds_error&) {
    return true;
  }
}

TEST(options, scopes_nest_and_a_launch_overrides_only_what_it_names) {
  if (is_precompiled()) GTEST_SKIP() << "precompiled code always checks";
  {
    const ferry::scoped_options outer({.checked = false});
    EXPECT_FALSE(checks());
    EXPECT_FALSE(checks({.timeout = 1h}));
    EXPECT_TRUE(checks({.checked = true}));
    {
      const ferry::scoped_options inner({.checked = true});
      EXPECT_TRUE(checks());
    }
    const ferry::scoped_options other({.fast_math = true});
    EXPECT_FALSE(checks());
  }
  EXPECT_TRUE(checks());
}

TEST(options, a_scope_belongs_to_its_thread) {
  const ferry::scoped_options scope({.checked = false});
  std::jthread([] { EXPECT_TRUE(checks()); }).join();
}

TEST(options, a_scope_sets_a_timeout) {
  const ferry::scoped_options scope({.timeout = 5ms});
  const auto endless = [](index_t) {
    for (;;) {
    }
  };
  expect_error<ferry::cancelled>([&] { ferry::for_each(3, endless); }, {"timeout of 0.005 s"});
  expect_error<ferry::cancelled>([&] { ferry::for_each(3, endless, {.timeout = 0s}); }, {"timeout of 0 s"});
  expect_error<ferry::usage_error>(
      [&] { ferry::for_each(3, endless, {.timeout = ferry::options::duration(NAN)}); }, {"not a number"});
}

TEST(devices, the_cpu_is_described_and_usable) {
  const ferry::device cpu = ferry::find_device("cpu");
  EXPECT_EQ(cpu.id(), "cpu");
  EXPECT_EQ(cpu.kind(), ferry::device_kind::cpu);
  EXPECT_FALSE(cpu.name().empty());
  EXPECT_GT(cpu.memory(), 1U << 20);
  EXPECT_GE(cpu.compute_units(), 1);
  EXPECT_EQ(std::ranges::count(ferry::devices(), cpu), 1);
  EXPECT_EQ(ferry::find_device(" CPU:0"), cpu);
  ferry::set_default_device(cpu);
  EXPECT_EQ(ferry::default_device(), cpu);
  EXPECT_EQ(ferry::sum(10, [](index_t i) { return i; }, {.device = cpu}), 45);
}

TEST(devices, a_missing_one_lists_those_present) {
  expect_error<ferry::device_error>([] { return ferry::find_device("cuda:99"); },
                                    {"cuda:99", "Devices here: ", "cpu"});
  expect_error<ferry::device_error>([] { return ferry::find_device("cpu:1"); }, {"no such device"});
  for (const char* bad : {"", "gpu", "cpu:", "cpu:-1"})
    expect_error<ferry::usage_error>([&] { return ferry::find_device(bad); }, {"cpu, cuda, hip, opencl"});
}

} // namespace
