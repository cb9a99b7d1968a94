#include "support/library_call.hpp"
#include "support/oracle.hpp"

#include <atomic>
#include <mutex>
#include <thread>

using namespace std::chrono_literals;
using namespace support;

namespace {

template <class F>
void expect_timeout(index_t n, F f, place where = place::current()) {
  expect_error<ferry::cancelled>([&] { ferry::for_each(n, f, {.timeout = 10ms}); },
                                 {"cancellation_test.cpp:", "timeout of 0.01 s"}, where);
  EXPECT_EQ(ferry::sum(100000, [](index_t) { return 1; }), 100000);
}

TEST(cancellation, an_empty_endless_loop) {
  expect_timeout(1, [](index_t) {
    for (;;) {
    }
  });
}

TEST(cancellation, one_endless_lane) {
  const ferry::array<unsigned> out(items);
  const counts counted;
  expect_timeout(items, [=](index_t i) {
    unsigned v = i == 70 ? 1 : 2 * unsigned(i);
    while (v != 0) v -= 2;
    out[i] = v;
  });
  counted.expect_vectorized();
}

TEST(cancellation, nested_loops_that_are_each_short) {
  const ferry::array<unsigned> out(items);
  expect_timeout(items, [=](index_t i) {
    for (int a = 0; a < 200; ++a)
      for (int b = 0; b < 200; ++b)
        for (int c = 0; c < 200; ++c)
          for (int d = 0; d < 200; ++d)
            for (int e = 0; e < 200; ++e) out[i] = hash(out[i]);
  });
}

TEST(cancellation, long_loops_of_rows_that_share_their_loads) {
  const ferry::array<float, 2> across({64, 256}), down({64, 64}), out({64, 256});
  ferry::for_each(across.shape(), [=](index_t y, index_t x) { across(y, x) = float(x + y); });
  ferry::for_each(down.shape(), [=](index_t y, index_t x) { down(y, x) = float(x == y); });
  const auto multiply = [&](int passes, std::chrono::milliseconds timeout) {
    ferry::for_each(out.shape(),
                    [=](index_t y, index_t x) {
                      float sum = 0;
                      for (int pass = 0; pass < passes; ++pass)
                        for (index_t k = 0; k < down.shape()[1]; ++k) sum += down(y, k) * across(k, x);
                      out(y, x) = sum;
                    },
                    {.timeout = timeout});
  };
  expect_error<ferry::cancelled>([&] { multiply(2'000'000'000, 10ms); }, {"timeout of 0.01 s"});
  multiply(3, 1h);
  for (index_t y = 0; y < 64; ++y)
    for (index_t x = 0; x < 256; ++x) ASSERT_EQ(out(y, x), float(3 * (x + y)));
}

TEST(cancellation, an_endless_loop_after_an_exit) {
  has_exits_on_gpus();
  const ferry::array<unsigned> out(items);
  expect_timeout(items, [=](index_t i) {
    if (i == 9 && library_call(i))
      for (;;) out[i] = hash(out[i]);
  });
}

TEST(cancellation, an_endless_loop_of_library_calls_that_catches_errors) {
  has_exits_on_gpus();
  expect_timeout(items, [](index_t i) {
    for (;;) try {
        library_call(i);
      } catch (const std::exception&) {
        continue;
      }
  });
}

index_t fibonacci(index_t n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

TEST(cancellation, recursion_with_no_loop) {
  has_exits_on_gpus();
  const ferry::array<index_t> out(4);
  expect_timeout(4, [=](index_t i) { out[i] = fibonacci(80 + i); });
}

TEST(cancellation, a_spin_on_a_flag_that_nobody_sets) {
  has_waits();
  const std::atomic<bool> ready = false;
  expect_timeout(items, [&](index_t) {
    while (!ready) {
    }
  });
}

TEST(cancellation, countless_cheap_items) {
  expect_error<ferry::cancelled>(
      [] { ferry::sum(index_t(1) << 55, [](index_t i) { return hash(i); }, {.timeout = 10ms}); },
      {"timeout"});
  const ferry::array<int> out(1);
  expect_timeout(index_t(1) << 55, [=](index_t i) {
    if (hash(i) == hash(i + 1)) out[0] = 1;
  });
}

TEST(cancellation, a_lock_guard_is_released) {
  has_exits_on_gpus();
  std::mutex mutex;
  expect_timeout(items, [&](index_t i) {
    const std::lock_guard lock(mutex);
    for (;;) library_call(i);
  });
  ASSERT_TRUE(mutex.try_lock());
  mutex.unlock();
}

/// Counts the objects that are alive.
class tracked {
public:
  explicit tracked(std::atomic<int>& count) : count_(count) { count_ += static_cast<int>(library_call(1)); }
  tracked(const tracked&) = delete;
  ~tracked() { --count_; }

private:
  std::atomic<int>& count_;
};

void idle() {
  for (;;) {
  }
}

TEST(cancellation, an_item_unwinds_from_a_loop_that_calls_nothing) {
  has_exits_on_gpus();
  std::atomic<int> alive = 0;
  std::mutex mutex;
  const auto expect_unwinding = [&](const auto& kernel) {
    expect_error<ferry::cancelled>([&] { ferry::for_each(100, kernel, {.timeout = 20ms}); }, {"timeout"});
    EXPECT_EQ(alive, 0);
    EXPECT_TRUE(std::unique_lock(mutex, std::try_to_lock).owns_lock());
  };
  expect_unwinding([&](index_t) {
    const tracked object(alive);
    const std::lock_guard lock(mutex);
    for (;;) {
    }
  });
  expect_unwinding([&](index_t i) {
    if (i % 2 == 0) return;
    const tracked object(alive);
    idle();
  });
  expect_unwinding([&](index_t) {
    const tracked object(alive);
    for (;;) try {
        idle();
      } catch (...) { // NOLINT(bugprone-empty-catch): the outer loop must unwind all the same
      }
  });
}

TEST(cancellation, a_handler_may_finish_releasing) {
  const ferry::scoped_options on_cpu({.device = ferry::find_device("cpu")});
  std::atomic<int> held = 0;
  const auto launch = [&] {
    ferry::for_each(items, [&](index_t i) {
      for (int patience = 1 << 22; i == 0 && patience > 0 && held == 0;) --patience;
      if (i == 0) throw std::runtime_error("stop");
      held += 100;
      try {
        while (true) support::library_call(1);
      } catch (...) {
        for (int left = 100; left > 0; left -= int(support::library_call(left) != -1)) --held;
        throw;
      }
    });
  };
  expect_error<std::runtime_error>(launch, {"stop"});
  EXPECT_EQ(held, 0);
}

TEST(cancellation, a_stop_request_from_another_thread) {
  std::stop_source source;
  std::atomic<bool> started = false;
  const std::jthread stopper([&] {
    // A GPU writes the flag back only at the end.
    if (on_gpu()) std::this_thread::sleep_for(2s);
    while (!started && !on_gpu()) std::this_thread::yield();
    source.request_stop();
  });
  expect_error<ferry::cancelled>(
      [&] {
        ferry::for_each(items,
                        [&](index_t) {
                          started = true;
                          for (;;) {
                          }
                        },
                        {.stop = source.get_token()});
      },
      {"stop token"});
  started = true;
}

TEST(cancellation, a_stop_request_before_the_launch_runs_no_item) {
  std::stop_source source;
  const ferry::array<int> visits(items);
  const auto launch = [&] {
    ferry::for_each(items, [=](index_t i) { ++visits[i]; }, {.stop = source.get_token()});
  };
  launch();
  source.request_stop();
  expect_error<ferry::cancelled>(launch, {"stop token"});
  EXPECT_EQ(visits.to_vector(), std::vector<int>(items, 1));
}

TEST(cancellation, reaches_a_nested_launch) {
  has_exits_on_gpus();
  expect_timeout(2, [](index_t) {
    ferry::for_each(2, [](index_t) {
      for (;;) {
      }
    });
  });
}

TEST(cancellation, a_generous_timeout_changes_nothing) {
  for (const double seconds : {1e3, 1e18, double(INFINITY)})
    EXPECT_EQ(ferry::sum(items, [](index_t) { return 1; }, {.timeout = ferry::options::duration(seconds)}),
              items);
}

} // namespace
