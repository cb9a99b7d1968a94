// What drivers_test.cpp runs in a process of its own, on the stand-in driver. The first argument names the
// scenario.
#include "support/library_call.hpp"

#include <ferry/ferry.hpp>

#include <atomic>
#include <cstdio>
#include <dlfcn.h>
#include <map>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using ferry::index_t;

namespace {

void add_one(const ferry::array<int>& numbers) {
  ferry::for_each(numbers.size(), [=](index_t i) { ++numbers[i]; });
}

int total(const ferry::array<int>& numbers) {
  return ferry::sum(numbers.size(), [=](index_t i) { return numbers[i]; });
}

/// Returns whether it threw.
template <class Action>
bool report_error(Action action) try {
  action();
  return false;
} catch (const ferry::device_error& problem) {
  std::printf("device_error: %s\n", problem.what());
  return true;
}

void describe() {
  const ferry::array<int> numbers(1000);
  add_one(numbers);
  std::printf("default=%s total=%d\n", ferry::default_device().id().c_str(), total(numbers));
}

void exit_twice() {
  const ferry::array<int> numbers(1000);
  for (int round = 0; round < 2; ++round)
    ferry::for_each(1000, [=](index_t i) { numbers[i] += i == 42 ? int(support::library_call(1)) : 1; });
  std::printf("total=%d fallbacks=%d\n", total(numbers), int(ferry::stats().host_fallbacks));
}

/// The device has room for three of these arrays.
void evict() {
  const index_t n = 1 << 18;
  std::vector<ferry::array<int>> all(6);
  for (auto& numbers : all) numbers = ferry::array<int>(n);
  const auto pinned = all[0].native();
  for (int round = 0; round < 3; ++round)
    for (const auto& numbers : all) add_one(numbers);
  int wrong = pinned.buffer() != all[0].native().buffer();
  for (const auto& numbers : all) wrong += total(numbers) != 3 * n;
  report_error([&] { add_one(ferry::array<int>(4 * n)); });
  for (const auto& numbers : all) wrong += total(numbers) != 3 * n;
  std::printf("wrong=%d\n", wrong);
}

/// Makes each call of the driver fail in turn. A launch then throws, and has run whole or not at all.
void fail_each_call() {
  void* driver =
      dlopen(ferry::default_device().kind() == ferry::device_kind::cuda ? "libcuda.so.1" : "libamdhip64.so.7",
             RTLD_LAZY);
  auto* const fail = reinterpret_cast<void (*)(const char*, int, int)>(dlsym(driver, "stand_in_fail"));
  int wrong = 0, errors = 0;
  for (int call = 1; call < 150; ++call) {
    const ferry::array<int> numbers(std::vector<int>(100, 1));
    std::vector<int> list(100, 1);
    const auto launch = [&] { return ferry::sum(100, [&](index_t i) { return ++numbers[i] + ++list[i]; }); };
    fail("*", call, 999);
    try {
      wrong += launch() != 400;
    } catch (const ferry::device_error&) {
      ++errors;
    }
    fail(nullptr, 0, 0);
    const int first = numbers.get(0), listed = list[0];
    wrong += launch() != 100 * (first + listed + 2) || first > 2 || listed > 2;
  }
  std::printf("wrong=%d failed=%s\n", wrong, errors > 10 ? "often" : "seldom");
}

void lose_the_device() {
  const ferry::array<int> kept(std::vector<int>(100, 1));
  report_error([&] { add_one(kept); });
  std::printf("kept=%d\n", kept[99]);
}

void fork_child() {
  const ferry::array<int> away(100), home(100);
  add_one(away);
  add_one(home);
  static_cast<void>(home.read());
  std::fflush(stdout);
  if (fork() == 0) {
    add_one(home);
    std::printf("child total=%d\n", total(home));
    report_error([&] { return away.get(0); });
    std::fflush(stdout);
    _exit(0);
  }
  wait(nullptr);
  std::printf("parent total=%d\n", total(away));
}

struct launches_at_exit {
  bool wanted = false;
  ferry::array<int> numbers;
  ~launches_at_exit() {
    if (wanted) report_error([&] { std::printf("at exit total=%d\n", total(numbers)); });
  }
} at_exit;

void launch_at_exit() {
  at_exit.wanted = true;
  at_exit.numbers = ferry::array<int>(100);
  add_one(at_exit.numbers);
}

/// The device has room for one of these launches at a time, and not for `large`.
void crowd() {
  const index_t n = 1 << 19;
  const ferry::array<int> large(4 * n);
  for (index_t first = 0; first < large.size(); first += n / 2) add_one(large.slice(first, first + n / 2));
  std::atomic<int> wrong = large.to_vector() != std::vector<int>(4 * n, 1);
  const auto work = [&] {
    const ferry::array<int> own(n);
    for (int round = 0; round < 5; ++round) wrong += report_error([&] { add_one(own); });
    wrong += own.get(n - 1) != 5;
  };
  std::jthread other(work);
  work();
  other.join();
  std::printf("wrong=%d\n", wrong.load());
}

} // namespace

int main(int, char** argv) try {
  const std::map<std::string, void (*)()> scenarios{
      {"describe", describe}, {"exit_twice", exit_twice},         {"evict", evict},
      {"crowd", crowd},       {"fail_each_call", fail_each_call}, {"lose_the_device", lose_the_device},
      {"fork", fork_child},   {"launch_at_exit", launch_at_exit}};
  return report_error(scenarios.at(argv[1]));
} catch (...) {
  return 2;
}
