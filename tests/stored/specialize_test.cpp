#include "workspace.hpp"

using namespace support;

namespace {

using specialize = workspace;

TEST_F(specialize, a_steady_value_is_compiled_in_and_the_next_process_starts_on_it) {
  expect_run({SCENARIOS, "steady", "7"}, {"result=0 compiled=3 specialized=1 "});
  expect_run({SCENARIOS, "once", "7"},
             {"found in the cache for cpu, specialized for 1 value", "result=0 compiled=0 ", "without LLVM"},
             {"FERRY_LOG=compile"});
  const std::string other =
      expect_run({SCENARIOS, "once", "9"}, {"result=0 compiled=0 "}, {"FERRY_LOG=compile"});
  EXPECT_EQ(other.find("specialized for"), std::string::npos);
}

TEST_F(specialize, a_value_that_keeps_changing_costs_no_compilation) {
  expect_run({SCENARIOS, "changing"}, {"result=0 compiled=2 specialized=0 "});
}

TEST_F(specialize, variants_are_capped) {
  expect_run({SCENARIOS, "many_values"}, {"result=0 compiled=6 specialized=4 "}, {"FERRY_SPECIALIZE=always"});
}

TEST_F(specialize, on_a_gpu_too) {
  expect_run(
      {SCENARIOS, "many_values"}, {"result=0 compiled=5 specialized=4 moved=0"},
      {"FERRY_SPECIALIZE=always", "FERRY_DEVICE=cuda", "FERRY_EMBED_IR=1", "LD_LIBRARY_PATH=" STAND_IN});
}

TEST_F(specialize, can_be_turned_off) {
  expect_run({SCENARIOS, "once", "7"}, {"specialized=1"}, {"FERRY_SPECIALIZE=always"});
  const std::string log = expect_run({SCENARIOS, "hot", "7"}, {"result=0 compiled=0 "},
                                     {"FERRY_DISABLE=specialize", "FERRY_LOG=compile"});
  EXPECT_EQ(log.find("specialized for"), std::string::npos);
}

TEST_F(specialize, a_fork_may_come_at_any_time) {
  expect_run({SCENARIOS, "forking"}, {"result=0 ", "specialized=1"});
}

} // namespace
