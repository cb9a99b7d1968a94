// The stand-in runs kernels as a GPU may, and fails those that a GPU would.
#include "stand_in/protocol/harness.hpp"

#include <algorithm>
#include <cfenv>
#include <numeric>

namespace protocol {
namespace {

/// `body` runs in one group of 128, with `%a` at 64 bytes of the device's and `%host` at some of the host's.
void expect_fault(const std::string& body, const char* text) {
  in_new_process(
      [&] {
        bench b;
        int on_host = 0;
        b.launch(b.load("GLOBAL %a, GLOBAL %host", body), 1, 128, {b.allocate(64), {&on_host}});
        EXPECT_THAT([&] { b.stream->finish(); }, throws("StreamSynchronize failed"));
      },
      text);
}

TEST(emulator, faults_of_accesses) {
  const auto at = [](int offset) {
    return "%p = getelementptr i8, GLOBAL %a, i32 " + std::to_string(offset) + "\n";
  };
  expect_fault("store i32 1, GLOBAL %host", "access to the host address 0x.*, in thread .* of group 0 of k");
  expect_fault(at(64) + "store i8 1, GLOBAL %p", "stray access");
  expect_fault(at(-1) + "load i8, GLOBAL %p", "stray access");
  expect_fault(at(62) + "load i32, GLOBAL %p, align 1", "stray access");
  expect_fault(at(64) + "atomicrmw add GLOBAL %p, i32 1 monotonic", "stray access");
  expect_fault("call void @llvm.memset(GLOBAL %a, i8 0, i64 65, i1 false)", "stray access");
  expect_fault(at(8) + "load <4 x float>, GLOBAL %p, align 16", "misaligned access");
  expect_fault(at(8) + "call <4 x i32> @llvm.masked.load(GLOBAL align 16 %p, <4 x i1> splat (i1 true), "
                       "<4 x i32> poison)",
               "misaligned access");
  expect_fault("store i8 1, SHARED getelementptr (i8, SHARED @shared, i32 1024)", "stray access to shared");
  expect_fault("store i8 1, SHARED getelementptr (i8, SHARED @shared, i32 -1)", "stray access to shared");
  expect_fault("store i32 1, SHARED @shared, align 32", "misaligned access to shared");
}

TEST(emulator, divergence) {
  const auto branch = [](const std::string& low, const std::string& high) {
    return "%is_low = icmp ult i32 %thread, 5\n br i1 %is_low, label %low, label %high\n low:\n" + low +
           "\n ret void\n high:\n" + high;
  };
  expect_fault(branch("BARRIER", ""), "only some threads reach");
  expect_fault(branch("BARRIER", "BARRIER"), "different barriers");
  expect_fault(branch("", "SHUFFLE_DOWN(%thread)"), "only some threads reach");
}

TEST(emulator, refuses_what_it_cannot_check) {
  bench b;
  EXPECT_THROW(b.load("i32 %x", ""), ferry::device_error);
  EXPECT_THROW(b.load("GLOBAL %a", "addrspacecast GLOBAL %a to ptr"), ferry::device_error);
  EXPECT_THROW(b.load("", "call i32 @llvm.nvvm.read.ptx.sreg.laneid()"), ferry::device_error);
  EXPECT_THROW(b.load("", "ret void\n}\ndeclare void @abort()\ndefine void @f() {\ncall void @abort()"),
               ferry::device_error);
}

constexpr const char* own_element = R"(
  %first = mul i32 %group, 200
  %i = add i32 %first, %thread
  %own = getelementptr i32, GLOBAL %a, i32 %i
)";

/// Runs `body` in groups of 200, with `%own` at element `%i` of `%a`, which starts as 0 and has one more.
std::vector<int> run(const std::string& body, int groups) {
  bench b;
  const device_address memory = b.holding(std::vector<int>(groups * 200 + 1));
  b.launch(b.load("GLOBAL %a", own_element + body), groups, 200, {memory});
  return b.read<int>(memory, groups * 200);
}

TEST(emulator, barriers_order_shared_memory_and_keep_private_memory) {
  const std::vector<int> found = run(R"(
    %kept = alloca i32, PRIVATE
    store i32 %i, ptr PRIVATE %kept
    %mine = getelementptr i32, SHARED @shared, i32 %thread
    store i32 %i, SHARED %mine
    BARRIER
    %mirror = sub i32 199, %thread
    %theirs = getelementptr i32, SHARED @shared, i32 %mirror
    %x = load volatile i32, SHARED %theirs
    %y = load i32, ptr PRIVATE %kept
    %difference = sub i32 %x, %y
    store i32 %difference, GLOBAL %own)",
                                     9);
  for (int i = 0; i < std::ssize(found); ++i) ASSERT_EQ(found[i], 199 - 2 * (i % 200)) << i;
}

TEST(emulator, shared_memory_starts_as_garbage) {
  EXPECT_THAT(run("%x = load i32, SHARED @shared\n store i32 %x, GLOBAL %own", 2),
              testing::Each(testing::Ne(0)));
}

TEST(emulator, shuffles) {
  const std::vector<int> found =
      run("%x = SHUFFLE_DOWN(%i)\n %y = SHUFFLE_DOWN(%x)\n store i32 %y, GLOBAL %own", 3);
  const int lanes = is_hip() ? 64 : 32;
  for (int i = 0; i < std::ssize(found); ++i) {
    if (i % 200 % lanes >= lanes - 2 || i % 200 >= 198) continue;
    ASSERT_EQ(found[i], i + 2);
  }
}

TEST(emulator, each_thread_runs_once_in_a_scrambled_order) {
  std::vector<int> turns = run(R"(
    %counter = getelementptr i32, GLOBAL %a, i32 2400
    %turn = atomicrmw add GLOBAL %counter, i32 1 monotonic
    store i32 %turn, GLOBAL %own)",
                               12);
  EXPECT_FALSE(std::is_sorted(turns.begin(), turns.begin() + 200));
  EXPECT_GT(turns[0], 200) << "the first group must not always start first";
  std::ranges::sort(turns);
  for (int i = 0; i < std::ssize(turns); ++i) ASSERT_EQ(turns[i], i);
}

TEST(emulator, endless_threads_let_a_lower_one_run) {
  for (const char* lowest : {"0", "199", "4321"}) {
    const std::string body = std::string("%lowest = add i32 0, ") + lowest + R"(
      %stop = getelementptr i32, GLOBAL %a, i32 20000
      %is_higher = icmp ugt i32 %i, %lowest
      br i1 %is_higher, label %loop, label %lower
    lower:
      %is_lowest = icmp eq i32 %i, %lowest
      %bit = zext i1 %is_lowest to i32
      atomicrmw or GLOBAL %stop, i32 %bit monotonic
      br label %done
    loop:
      %seen = load volatile i32, GLOBAL %stop
      %go_on = icmp eq i32 %seen, 0
      br i1 %go_on, label %loop, label %done
    done:
      store i32 1, GLOBAL %own)";
    EXPECT_THAT(run(body, 100), testing::Each(1));
  }
}

TEST(emulator, a_masked_load_skips_its_gap) {
  bench b;
  const gpu_module& code = b.load("GLOBAL %a", R"(
    %v = call <4 x i32> @llvm.masked.load(GLOBAL align 16 %a, <4 x i1> <i1 1, i1 0, i1 1, i1 0>,
                                          <4 x i32> splat (i32 100))
    %sum = call i32 @llvm.vector.reduce.add(<4 x i32> %v)
    store i32 %sum, GLOBAL %a)");
  const device_address memory = b.holding<int>({1, 2, 4});
  b.launch(code, 1, 1, {memory});
  EXPECT_EQ(b.read<int>(memory, 1)[0], 205);
}

TEST(emulator, arithmetic_is_fused_and_ignores_the_hosts_mode) {
  bench b;
  const gpu_module& code = b.load("GLOBAL %a", R"(
    %x = load float, GLOBAL %a
    %square = fmul float %x, %x
    %minus = fneg float %square
    %error = call float @llvm.fmuladd(float %x, float %x, float %minus)
    store float %error, GLOBAL %a)");
  const device_address memory = b.holding<float>({1 + 0x1p-23F});
  b.launch(code, 1, 1, {memory});
  std::fesetround(FE_UPWARD);
  const float error = b.read<float>(memory, 1)[0];
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(error, 0x1p-46F);
}

} // namespace
} // namespace protocol
