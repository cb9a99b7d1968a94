#include "support/oracle.hpp"

#include <atomic>
#include <csignal>
#include <latch>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace std::chrono_literals;
using namespace support;

namespace {

constexpr index_t many = 300007;

template <int Scale>
bool sums_rightly() {
  return ferry::sum(many, [](index_t i) { return Scale * i; }) == Scale * many * (many - 1) / 2;
}

TEST(process, many_threads_launch_at_once_and_compile_once) {
  const counts counted;
  std::atomic<int> right = 0;
  std::latch start(8);
  {
    std::jthread threads[8];
    for (std::jthread& thread : threads)
      thread = std::jthread([&] {
        start.arrive_and_wait();
        for (int round = 0; round < 20; ++round) right += sums_rightly<1>();
      });
  }
  EXPECT_EQ(right, 160);
  EXPECT_LE(counted.compilations(), 2); // the values and the operation
  EXPECT_EQ(counted.launches(), 160);
}

TEST(process, a_failure_on_one_thread_leaves_the_others_alone) {
  std::atomic<bool> done = false;
  const std::jthread failing([&] {
    const ferry::array<int> small(5);
    do
      expect_error<ferry::bounds_error>([&] { ferry::for_each(many, [=](index_t i) { small[i] = 1; }); },
                                        {"item 5"});
    while (!done);
  });
  for (int round = 0; round < 200; ++round) EXPECT_TRUE(sums_rightly<2>());
  done = true;
}

TEST(process, launches_nest) {
  const auto got = ferry::generate(20, [](index_t a) {
    return ferry::sum(a, [](index_t b) { return ferry::sum(b * 1000, [](index_t) { return 1; }); });
  });
  for (index_t a = 0; a < 20; ++a) EXPECT_EQ(got[a], a * (a - 1) / 2 * 1000);
}

TEST(process, a_nested_launch_writes_captured_and_private_memory) {
  const ferry::array<index_t, 2> out(9, 100);
  ferry::for_each(9, [=](index_t y) {
    index_t own[100];
    ferry::for_each(100, [&](index_t x) { own[x] = y * 100 + x; });
    ferry::for_each(100, [=, &own](index_t x) { out(y, x) = own[x]; });
  });
  for (index_t i = 0; i < 900; ++i) ASSERT_EQ(out.read()[i], i);
}

TEST(process, a_nested_failure_passes_through_the_outer_item) {
  const std::vector<int> list(10);
  const auto inner = [&](index_t n) { return ferry::sum(n, [&](index_t i) { return list[i] + 1; }); };
  expect_error<ferry::bounds_error>([&] { ferry::for_each(20, inner); }, {"index 10 is outside extent 10"});
  const auto caught = [&](index_t n) {
    try {
      return inner(n);
    } catch (const ferry::bounds_error&) {
      return -1;
    }
  };
  EXPECT_EQ(ferry::sum(20, caught), 55 - 9);
}

TEST(process, launches_work_on_both_sides_of_a_fork) {
  ASSERT_TRUE(sums_rightly<3>());
  const auto times_out = [] {
    try {
      ferry::for_each(4,
                      [](index_t) {
                        for (;;) {
                        }
                      },
                      {.timeout = 2ms});
    } catch (const ferry::cancelled&) {
      return true;
    }
    return false;
  };
  ASSERT_TRUE(times_out());
  std::atomic<bool> done = false;
  const std::jthread busy([&] {
    while (!done) EXPECT_TRUE(sums_rightly<3>());
  });
  for (int round = 0; round < 3; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(sums_rightly<3>() && sums_rightly<4>() && times_out() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  done = true;
}

void ignore_signal(int) {}

TEST(process, compiling_leaves_signal_handlers_alone) {
  const int signals[] = {SIGINT, SIGSEGV, SIGABRT, SIGPIPE, SIGUSR1};
  for (const int number : signals) std::signal(number, ignore_signal);
  EXPECT_TRUE(sums_rightly<5>());
  for (const int number : signals) EXPECT_EQ(std::signal(number, SIG_DFL), &ignore_signal) << number;
}

TEST(process, a_launch_from_a_thread_with_a_small_stack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  pthread_t thread{};
  bool right = false;
  const auto body = [](void* result) -> void* {
    *static_cast<bool*>(result) = sums_rightly<6>();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, body, &right), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_TRUE(right);
}

} // namespace
