// Settings are read once, so each case is a child process.
#include "support/command.hpp"
#include "support/expect.hpp"

using namespace support;

namespace {

std::string expect_run(const char* scenario, const std::vector<std::string>& settings, int status,
                       texts parts, place where = place::current()) {
  const outcome got = run({SCENARIOS, scenario}, settings);
  if (got.status != status) fail("exit status " + std::to_string(got.status) + ": " + got.output, where);
  expect_contains(got.output, parts, where);
  return got.output;
}

void expect_rejected(const std::string& setting, std::string_view good, place where = place::current()) {
  expect_run("describe", {setting}, 1, {"usage_error: " + setting, good}, where);
}

#ifdef __x86_64__
const std::string own_narrowest = "sse", foreign = "neon";
#else
const std::string own_narrowest = "neon", foreign = "sse";
#endif

TEST(settings, nothing_is_printed_by_default) { EXPECT_EQ(expect_run("exit", {}, 0, {}), "total=4950\n"); }

TEST(settings, letter_case_and_stray_spaces_are_accepted) {
  expect_run("describe",
             {"FERRY_DEVICE= CPU:0\r", "FERRY_THREADS= 3 \r", "FERRY_CPU=" + own_narrowest + " ",
              "FERRY_STRICT=All\r", "FERRY_DISABLE=Cache, SIMD,\r"},
             0, {"cpu threads=3 bits=128 total=4950 vectorized=0"});
}

TEST(settings, empty_values_mean_the_default) {
  expect_run(
      "describe",
      {"FERRY_DEVICE=", "FERRY_THREADS=", "FERRY_CPU= ", "FERRY_STRICT=", "FERRY_LOG=", "FERRY_DISABLE="}, 0,
      {"total=4950 vectorized=1"});
}

TEST(settings, a_bad_value_lists_the_good_ones) {
  for (const char* count : {"0", "-2", "two", "3x", "1.5", "99999999999999999999"})
    expect_rejected(std::string("FERRY_THREADS=") + count, "a whole number from 1 to");
  expect_rejected("FERRY_DEVICE=gpu", "cpu, cuda, hip, opencl");
  expect_rejected("FERRY_CPU=mmx", "native, avx512, avx2, sse, neon");
  expect_rejected("FERRY_STRICT=yes", "0, 1, all");
  expect_rejected("FERRY_LOG=compile,loud", "'loud' is not valid. Use one of: devices, launches");
  expect_rejected("FERRY_DISABLE=simd;cache", "simd, optimize");
}

TEST(settings, what_the_machine_lacks_is_a_device_error) {
  expect_run("describe", {"FERRY_DEVICE=cuda:99"}, 1,
             {"device_error: FERRY_DEVICE=cuda:99", "Devices here: "});
  expect_run("describe", {"FERRY_CPU=" + foreign}, 1, {"device_error: FERRY_CPU", own_narrowest});
}

TEST(settings, any_thread_count_gives_the_same_bits_and_the_same_failure) {
  for (const char* threads : {"FERRY_THREADS=1", "FERRY_THREADS=3", "FERRY_THREADS=16"}) {
    SCOPED_TRACE(threads);
    expect_run("reduce", {threads}, 0, {"wrong=0"});
    expect_run("fail", {threads}, 0, {"item=400001 done=400001"});
  }
}

TEST(settings, unoptimized_kernels_give_the_same_results) {
  expect_run("reduce", {"FERRY_DISABLE=optimize"}, 0, {"wrong=0"});
  expect_run("exit", {"FERRY_DISABLE=optimize,specialize"}, 0, {"total=4950"});
}

TEST(settings, strict_all_makes_an_exit_an_error) {
  expect_run("exit", {"FERRY_STRICT=all"}, 1,
             {"device_error: ", "scenarios.cpp:", "work item 42", "a call to support::library_call",
              "FERRY_STRICT=all"});
  expect_run("no_exit", {"FERRY_STRICT=all"}, 0, {"total=4950"});
  expect_run("exit", {"FERRY_STRICT=1"}, 0, {"total=4950"});
}

TEST(log, each_topic) {
  expect_run("exit", {"FERRY_LOG=devices"}, 0, {"ferry: cpu: ", " threads"});
  expect_run("exit", {"FERRY_LOG=launches"}, 0, {"scenarios.cpp:", ": sum over 100 on cpu"});
  expect_run("exit", {"FERRY_LOG=exits"}, 0,
             {"work item 42 exits to the host: a call to support::library_call"});
  expect_run("exit", {"FERRY_LOG=compile,ir"}, 0, {"compiled for cpu", "an exit: ", "define "});
}

TEST(log, says_why_a_kernel_is_not_vectorized) {
  expect_run("jump", {"FERRY_LOG=compile"}, 0,
             {"not vectorized: a goto enters a loop in its middle", "last=12 vectorized=0"});
}

TEST(process, launches_before_and_after_main) {
  EXPECT_EQ(expect_run("", {"LAUNCH_OUTSIDE_MAIN=1"}, 0, {}),
            "before 499999500000\nafter 1999999000000 64\n");
}

TEST(process, handles_copied_in_kernels_do_not_leak) { expect_run("copy_handles", {}, 0, {"freed"}); }

} // namespace
