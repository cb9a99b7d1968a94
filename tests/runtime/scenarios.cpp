// What settings_test.cpp runs in a process of its own. The first argument names the scenario.
#include "support/library_call.hpp"
#include "support/reference_tree.hpp"

#include <ferry/ferry.hpp>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <sys/resource.h>

using ferry::index_t;

namespace {

long triangle(index_t n) {
  return ferry::sum(n, [](index_t i) { return i; });
}

struct launches_at_both_ends {
  bool wanted = std::getenv("LAUNCH_OUTSIDE_MAIN") != nullptr;

  launches_at_both_ends() {
    if (wanted) std::printf("before %ld\n", triangle(1000000));
  }
  ~launches_at_both_ends() {
    if (wanted)
      std::printf("after %ld %ld\n", triangle(2000000),
                  ferry::generate(9, [](index_t i) { return i * i; })[8]);
  }
} const outside_main;

void describe() {
  const ferry::device device = ferry::default_device();
  const long total = triangle(100);
  std::printf("%s threads=%d bits=%d total=%ld vectorized=%d\n", device.id().c_str(), device.compute_units(),
              device.vector_bits(), total, ferry::stats().vectorized > 0);
}

void reduce() {
  const auto value = [](index_t i) { return 1 / float(i * 7919 % 1009 - 504.5); };
  int wrong = 0;
  for (const index_t n : {7, 1000, 65537, 1500007}) {
    std::vector<float> values(n * 3);
    for (index_t i = 0; i < n * 3; ++i) values[i] = value(i);
    const float wanted = support::reference_tree(values, std::plus<>{});
    wrong += ferry::sum(n * 3, value) != wanted;
    wrong += ferry::sum({n, 3}, [=](index_t y, index_t x) { return value(y * 3 + x); }) != wanted;
  }
  std::printf("wrong=%d\n", wrong);
}

void fail() {
  const ferry::array<int> done(1000003);
  try {
    ferry::for_each(done.size(),
                    [=](index_t i) { done[i] = i > 400000 && i % 1000 == 1 ? throw int(i) : 1; });
  } catch (const int item) {
    std::printf("item=%d done=%d\n", item, ferry::sum(item, [=](index_t i) { return done[i]; }));
  }
}

void call_library(index_t item) {
  std::printf("total=%ld\n",
              ferry::sum(100, [=](index_t i) { return i == item ? support::library_call(i) : i; }));
}

void jump() {
  const auto out = ferry::generate(100, [](index_t i) {
    index_t v = i * 1000;
    if (i & 1) goto middle;
  top:
    v = v / 3 + 1;
    if (v % 7 == 0) return v;
  middle:
    v = v / 2 + 5;
    if (v > 40) goto top;
    return v;
  });
  std::printf("last=%ld vectorized=%d\n", out[99], ferry::stats().vectorized > 0);
}

/// Were a count leaked in each round, the arrays would add up to 2 GiB.
void copy_handles() {
  for (int round = 0; round < 64; ++round) {
    const ferry::array<char> big(32 << 20);
    big.fill(1);
    ferry::for_each(100, [=](index_t i) {
      const auto part = big.slice(i, i + 1);
      part[0] = i % 7 == 0 ? char(support::library_call(part[0])) : char(2);
    });
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%s\n", usage.ru_maxrss < 1 << 20 ? "freed" : "leaked");
}

} // namespace

int main(int argc, char** argv) try {
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name == "describe") describe();
  if (name == "reduce") reduce();
  if (name == "fail") fail();
  if (name == "exit") call_library(42);
  if (name == "no_exit") call_library(-1);
  if (name == "jump") jump();
  if (name == "copy_handles") copy_handles();
} catch (const ferry::usage_error& problem) {
  std::printf("usage_error: %s\n", problem.what());
  return 1;
} catch (const ferry::device_error& problem) {
  std::printf("device_error: %s\n", problem.what());
  return 1;
} catch (...) {
  return 2;
}
