#include "back_end.hpp"

#include <ferry/error.hpp>
#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>
#include <csignal>
#include <deque>
#include <numeric>
#include <thread>

namespace opencl_test {
namespace {

enum entry : std::size_t { count, stop, spin, third };

const gpu_module& kernels() {
  static const std::string names[] = {"count", "stop", "spin", "third"};
  static const gpu_module* const code = device()
                                            .load(R"(
    #define AT(type) ((volatile global type*)(p + offset))
    kernel void count(global uchar* p, ulong offset, ulong step) { AT(ulong)[get_global_id(0)] += step; }
    kernel void stop(global uchar* p, ulong offset) { if (p) AT(uint)[0] = 1; }
    kernel void spin(global uchar* p, ulong offset) { while (!AT(uint)[1]) {} }
    kernel void third(global uchar* p, ulong offset) { AT(float)[0] = AT(float)[0] / 3; }
  )",
                                                  names)
                                            .release();
  return *code;
}

void launch(gpu_stream& stream, entry which, device_address address) {
  stream.launch({kernels(), which, 1, 1, {&address, 1}, {}});
}

std::vector<void (*)(int)> signal_handlers() {
  std::vector<void (*)(int)> handlers;
  for (int number = 1; number <= SIGSYS; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

/// First, so that it sees the driver start.
TEST(driver, leaves_signals_and_rounding_alone) {
  std::signal(SIGFPE, [](int) { std::abort(); });
  const auto handlers = signal_handlers();
  std::fesetround(FE_DOWNWARD);

  const buffer data(4);
  const auto stream = device().make_stream();
  float x = 1;
  stream->upload(data.at(), &x, 4);
  launch(*stream, third, data.at());
  stream->download(&x, data.at(), 4);
  stream->finish();

  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(x, 0x1.555556p-2F);
  EXPECT_EQ(signal_handlers(), handlers);
}

TEST(driver, copies_and_fills) {
  const auto stream = device().make_stream();
  for (const std::size_t size : {100, 40'000, 1 << 20}) {
    const buffer a(size), b(size);
    std::vector<std::uint8_t> data(size), result(size);
    std::iota(data.begin(), data.end(), 0);
    std::vector<std::uint8_t> expected = data;
    stream->upload(a.at(), data.data(), size);
    stream->upload(b.at(), data.data(), size);
    std::ranges::fill(data, 0);

    stream->copy(b.at(1), a.at(50), 10);
    std::copy_n(&expected[50], 10, &expected[1]);
    for (const auto& [start, length] : {std::pair{13, 3}, {32, 48}}) {
      stream->fill(b.at(start), 0xCD, length);
      std::fill_n(&expected[start], length, 0xCD);
    }
    stream->download(result.data(), b.at(), size);
    EXPECT_FALSE(stream->finish());
    EXPECT_EQ(result, expected);
  }
}

TEST(driver, threads_share_a_kernel) {
  if (device().describe().name.starts_with("Oclgrind")) GTEST_SKIP() << "Oclgrind is not thread-safe";
  const auto work = [](std::uint64_t step) {
    const buffer data(64 * 8);
    const device_address address = data.at();
    const auto stream = device().make_stream();
    stream->fill(address, 0, 64 * 8);
    for (int k = 0; k < 200; ++k) stream->launch({kernels(), count, 4, 16, {&address, 1}, {&step, 1}});
    std::vector<std::uint64_t> result(64);
    stream->download(result.data(), address, 64 * 8);
    stream->finish();
    EXPECT_EQ(result, std::vector<std::uint64_t>(64, 200 * step));
  };
  const std::jthread a(work, 1), b(work, 1000), c(work, 1'000'000);
}

TEST(driver, finish_reports_and_clears_the_flag) {
  const auto stream = device().make_stream();
  for (int round = 0; round < 2; ++round) {
    launch(*stream, stop, stream->flags());
    EXPECT_TRUE(stream->finish());
    launch(*stream, stop, {});
    EXPECT_FALSE(stream->finish());
  }
}

TEST(driver, a_running_kernel_sees_cancellation) {
  if (!device().describe().live_flags) GTEST_SKIP() << "the device has no live flags";
  const auto stream = device().make_stream();
  launch(*stream, spin, stream->flags());
  const std::jthread other([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    stream->set_cancelled(true);
  });
  EXPECT_FALSE(stream->finish());
}

template <class Error = ferry::device_error, class Action>
void expect_error(const std::string& part, Action action) {
  try {
    action();
    ADD_FAILURE() << "no error with: " << part;
  } catch (const Error& problem) {
    EXPECT_NE(std::string(problem.what()).find(part), std::string::npos) << problem.what();
  }
}

TEST(driver, errors_name_the_call_and_give_the_log) {
  expect_error("no_such_name", [] { device().load("kernel void k() { no_such_name = 1; }", {}); });
  const buffer data(16);
  const auto stream = device().make_stream();
  expect_error("clEnqueueFillBuffer failed with CL_INVALID_VALUE", [&] { stream->fill(data.at(8), 0, 16); });
  EXPECT_FALSE(stream->finish());
}

TEST(driver, checks_foreign_memory) {
  const buffer data(16);
  device().check_foreign(data.at().buffer, 16);
  expect_error<ferry::usage_error>("has 16 bytes", [&] { device().check_foreign(data.at().buffer, 17); });
  expect_error<ferry::usage_error>("not a cl_mem", [] { device().check_foreign(nullptr, 1); });
}

TEST(driver, runs_out_of_memory_and_recovers) {
  const gpu_description& limits = device().describe();
  EXPECT_EQ(device().allocate(limits.max_allocation + 1), nullptr);
  const std::size_t size = std::min(limits.max_allocation, limits.memory / 8);
  std::deque<buffer> held;
  while (held.size() <= limits.memory / size && held.emplace_back(size).at().buffer) {
  }
  EXPECT_EQ(held.back().at().buffer, nullptr);
  held.pop_front();
  EXPECT_NE(held.emplace_back(size).at().buffer, nullptr);
}

} // namespace
} // namespace opencl_test
