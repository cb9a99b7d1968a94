#include "stand_in/protocol/harness.hpp"

#include <numeric>
#include <thread>

namespace protocol {
namespace {

TEST(launches, buffers_come_before_words) {
  bench b;
  const gpu_module& code = b.load("GLOBAL %a, GLOBAL %none, i64 %x, i64 %y", R"(
    %first = mul i32 %group, 3
    %i = add i32 %first, %thread
    %p = getelementptr i64, GLOBAL %a, i32 %i
    %old = load i64, GLOBAL %p
    %scaled = mul i64 %old, %x
    %new = add i64 %scaled, %y
    store i64 %new, GLOBAL %p)");
  const device_address memory = b.holding<std::int64_t>({0, 1, 2, 3, 4, 5, 6, 7});
  b.launch(code, 2, 3, {memory + 8, {}}, {10, 1});
  EXPECT_THAT(b.read<std::int64_t>(memory, 8), testing::ElementsAre(0, 11, 21, 31, 41, 51, 61, 7));
}

TEST(launches, parameters_up_to_the_limit) {
  bench b;
  std::string parameters = "GLOBAL %out";
  for (int k = 1; k < 512; ++k) parameters += ", i64 %w" + std::to_string(k);
  const gpu_module& code = b.load(parameters, "store i64 %w511, GLOBAL %out");
  const device_address out = b.allocate(8);
  std::vector<std::uint64_t> words(511);
  std::iota(words.begin(), words.end(), 1);
  b.launch(code, 1, 1, {out}, words);
  EXPECT_EQ(b.read<std::int64_t>(out, 1)[0], 511);
  words.push_back(0);
  EXPECT_THAT([&] { b.launch(code, 1, 1, {out}, words); }, throws("4104 bytes of parameters"));
}

TEST(launches, launch_and_wait_make_one_call_each) {
  bench b;
  const gpu_module& code = b.load("", "");
  const auto context_calls = [] {
    return count(either("cuCtxGetCurrent", "hipGetDevice")) +
           count(either("cuCtxSetCurrent", "hipSetDevice"));
  };
  const std::int64_t before = count("*") - context_calls();
  b.launch(code, 1, 1, {});
  b.stream->finish();
  EXPECT_EQ(count("*") - context_calls() - before, 2);
}

TEST(launches, finish_reports_the_first_flag_once) {
  bench b;
  const gpu_module& code = b.load("GLOBAL %flags", "store volatile i32 1, GLOBAL %flags");
  EXPECT_FALSE(b.stream->finish());
  b.launch(code, 1, 1, {b.stream->flags()});
  EXPECT_FALSE(b.device.make_stream()->finish());
  EXPECT_TRUE(b.stream->finish());
  EXPECT_FALSE(b.stream->finish());
}

TEST(launches, a_running_kernel_sees_the_second_flag) {
  bench b;
  const gpu_module& endless = b.load("GLOBAL %flags", R"(
    %second = getelementptr i32, GLOBAL %flags, i32 1
    br label %loop
  loop:
    %cancelled = load volatile i32, GLOBAL %second
    %go_on = icmp eq i32 %cancelled, 0
    br i1 %go_on, label %loop, label %done
  done:)");
  const std::int64_t before = count("kernel");
  b.launch(endless, 50, 64, {b.stream->flags()});
  const std::jthread canceller([&] {
    while (count("kernel") == before) std::this_thread::yield();
    bench other;
    EXPECT_EQ(other.read<int>(other.holding<int>({5}), 1)[0], 5);
    b.stream->set_cancelled(true);
  });
  EXPECT_FALSE(b.stream->finish());
  b.stream->set_cancelled(false);
  EXPECT_THAT(b.read<int>(b.stream->flags(), 2), testing::ElementsAre(0, 0));
}

TEST(launches, an_image_need_not_end_in_a_zero_or_outlive_the_load) {
  bench b;
  std::string image = image_of("", "");
  const std::size_t size = image.size();
  image += "//ir nonsense";
  const auto code = b.device.load({image.data(), size}, std::vector<std::string>{"k", "k"});
  image.assign(size, '?');
  b.stream->launch({*code, 1, 1, 1, {}, {}});
  EXPECT_FALSE(b.stream->finish());
}

} // namespace
} // namespace protocol
