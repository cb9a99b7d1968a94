// Discovery, settings and driver failures, on the stand-in. Each case is a child process.
#include "support/command.hpp"
#include "support/expect.hpp"

using namespace support;

namespace {

class driver : public testing::TestWithParam<std::string> {
protected:
  std::string run_scenario(const char* scenario, std::vector<std::string> settings, int status, texts parts,
                           place where = place::current()) const {
    settings.insert(settings.end(),
                    {"FERRY_DEVICE=" + GetParam(), "FERRY_EMBED_IR=1", "LD_LIBRARY_PATH=" STAND_IN});
    const outcome got = run({SCENARIOS, scenario}, settings);
    if (got.status != status) fail("exit status " + std::to_string(got.status) + ": " + got.output, where);
    expect_contains(got.output, parts, where);
    return got.output;
  }

  std::string id() const { return GetParam() + ":0"; }
  std::string broken() const {
    return GetParam() == "cuda" ? "STAND_IN_FAIL=cuInit:0:999" : "STAND_IN_FAIL=hipInit:0:999";
  }
};

INSTANTIATE_TEST_SUITE_P(stand_in, driver, testing::Values("cuda", "hip"),
                         [](const auto& info) { return info.param; });

TEST_P(driver, is_used_only_when_asked_for) {
  EXPECT_EQ(run_scenario("describe", {}, 0, {}), "default=" + id() + " total=1000\n");
  EXPECT_EQ(run_scenario("describe", {"FERRY_DEVICE=", "OCL_ICD_VENDORS=/nonexistent", broken()}, 0, {}),
            "default=cpu total=1000\n");
}

TEST_P(driver, a_second_device_is_chosen_by_its_number) {
  run_scenario("describe",
               {"FERRY_DEVICE= " + GetParam() + ":1\r", "STAND_IN_CUDA_DEVICES=sm_90,sm_61",
                "STAND_IN_HIP_DEVICES=gfx942,gfx1100"},
               0, {"default=" + GetParam() + ":1 total=1000"});
  run_scenario("describe", {"FERRY_DEVICE=" + GetParam() + ":1"}, 1,
               {"there is no such device. Devices here: cpu, cuda:0, hip:0"});
}

TEST_P(driver, a_broken_one_is_an_error_that_says_why) {
  run_scenario("describe", {broken()}, 1,
               {"FERRY_DEVICE=" + GetParam() + ": ", "Init failed", "Devices here: cpu"});
}

TEST_P(driver, a_move_to_the_cpu_is_reported_once) {
  const std::string move = "the launch moves from " + id() + " to the CPU: a call to support::library_call";
  const std::string output =
      run_scenario("exit_twice", {}, 0, {"scenarios.cpp:", move, "total=2000 fallbacks=2"});
  EXPECT_EQ(output.find(move), output.rfind(move));
  run_scenario("exit_twice", {"FERRY_STRICT=1"}, 1, {"device_error: ", move + " (FERRY_STRICT=1)"});
  run_scenario("exit_twice", {"FERRY_LOG=exits,copies,devices,compile"}, 0,
               {"work item 42 exits to the host", "copied 4000 bytes to " + id(), "ferry: " + id() + ": ",
                "compiled for " + id()});
}

TEST_P(driver, idle_arrays_are_evicted_before_memory_runs_out) {
  run_scenario("evict", {"STAND_IN_MEMORY=3500000", "FERRY_LOG=copies"}, 0,
               {"evicted an array of 1048576 bytes",
                id() + ": there is not enough memory for 4194304 more bytes", "wrong=0"});
}

TEST_P(driver, a_failing_call_loses_nothing) {
  run_scenario("fail_each_call", {}, 0, {"wrong=0 failed=often"});
}

TEST_P(driver, a_lost_device_leaves_the_hosts_values) {
  run_scenario("lose_the_device", {"STAND_IN_FAIL=kernel:1:700"}, 0, {"device_error: ", "kept=1"});
}

TEST_P(driver, a_forked_child_runs_on_the_cpu) {
  run_scenario("fork", {}, 0,
               {"a forked process", "child total=200", "cannot be used after fork", "parent total=100"});
}

TEST_P(driver, each_launch_needs_room_only_for_its_own_slices) {
  run_scenario("crowd", {"STAND_IN_MEMORY=3200000"}, 0, {"wrong=0"});
}

TEST_P(driver, a_static_destructor_may_launch_on_what_the_device_had) {
  run_scenario("launch_at_exit", {}, 0, {"at exit total=100"});
}

} // namespace
