// Traces, `ferry explain`, debuggers and profilers.
#include "workspace.hpp"

#include <nlohmann/json.hpp>

#include <set>

using namespace support;

namespace {

class insight : public workspace {
protected:
  std::set<std::string> categories_in(const fs::path& trace) const {
    std::set<std::string> found;
    const nlohmann::json whole = nlohmann::json::parse(contents(trace));
    for (const nlohmann::json& event : whole.at("traceEvents"))
      if (event.at("ph") == "X" && event.at("dur") >= 0 && event.at("ts") > 0) found.insert(event.at("cat"));
    return found;
  }

  /// The name is one that JSON and linkers must quote.
  fs::path build_with_lines() const {
    const fs::path source = folder / "a \"b\"@\\.cpp";
    write(source, R"(#include <ferry/ferry.hpp>
int main(int count, char**) {
  ferry::array<float> a(1 << 16);
  for (int round = 0; round < (count > 1 ? 5000 : 1); ++round)
    ferry::for_each(a.size(), [=](ferry::index_t i) {
      a[i] = a[i] / (float(i) + 3) + 1;
    });
})");
    expect_run({driver, "-g", "-O2", source, "-o", folder / "app"}, {});
    return folder / "app";
  }

  static bool works(const words& command) {
    words shell{"sh", "-c", R"("$@")", "sh"};
    shell.insert(shell.end(), command.begin(), command.end());
    return run(shell).status == 0;
  }
};

TEST_F(insight, a_trace_splits_the_time) {
  const std::string setting = "FERRY_TRACE=" + (folder / "my trace.json").string() + "\r";
  std::set<std::string> wanted{"set-up", "compile", "allocate", "kernel", "resume", "free"};
  expect_run({SCENARIOS, "everything"}, {"result=2"}, {setting});
  EXPECT_EQ(categories_in(folder / "my trace.json"), wanted);
  expect_run({SCENARIOS, "everything"}, {"result=2"},
             {setting, "FERRY_DEVICE=cuda", "FERRY_EMBED_IR=1", "LD_LIBRARY_PATH=" STAND_IN});
  wanted.insert("copy");
  EXPECT_EQ(categories_in(folder / "my trace.json"), wanted);
  expect_run({SCENARIOS, "forking"}, {"result=0"}, {setting});
  EXPECT_TRUE(categories_in(folder / "my trace.json").contains("kernel"));
  expect_run({SCENARIOS, "closing"}, {"result=0 "}, {setting});
  EXPECT_TRUE(categories_in(folder / "my trace.json").contains("kernel"));
  expect_run({"/bin/sh", "-c", R"(for n in 1 2 3 4; do "$0" everything & done; wait)", SCENARIOS},
             {"result=2"}, {setting});
  EXPECT_TRUE(categories_in(folder / "my trace.json").contains("kernel"));
  expect_run({SCENARIOS, "plain"}, {"FERRY_TRACE: /nowhere/t.json cannot be written"},
             {"FERRY_TRACE=/nowhere/t.json"}, 1);
}

TEST_F(insight, explain_names_the_lines) {
  expect_run({tool, "explain", SCENARIOS, "--target", "cpu:avx512"},
             {"\n  vectorized for avx512: 16 lanes", "scenarios.cpp:52: a gather\n", ": a check is left\n",
              ": an exit: a call to support::library_call\n", "no gathers, no checks left and no exits"});

  expect_run({tool, "explain", SCENARIOS, "--target", "cuda:sm_90"}, {"threads a group"});
}

TEST_F(insight, gdb_stops_on_a_line_of_a_kernel) {
  const fs::path program = build_with_lines();
  expect_run({program}, {}, {"FERRY_TRACE=" + (folder / "trace").string()});
  EXPECT_TRUE(categories_in(folder / "trace").contains("kernel"));
  if (!works({"gdb", "-batch", "-ex", "run", "/bin/true"})) GTEST_SKIP() << "gdb does not work here";
  for (const char* setting : {"FERRY_DISABLE=", "FERRY_DISABLE=cache"})
    expect_run({"gdb", "-batch", "-nx", "-ex", "set breakpoint pending on", "-ex", "list main", "-ex",
                "break 6", "-ex", "run", "-ex", "bt", program},
               {"Breakpoint 1", "kernel at ", "a[i] = a[i] / (float(i) + 3) + 1;", " main "},
               {setting, "FERRY_THREADS=1"});
}

TEST_F(insight, perf_names_a_kernel) {
  const std::string data = folder / "perf.data";
  if (!works({"perf", "record", "-N", "-o", data, "true"})) GTEST_SKIP() << "perf does not work here";
  expect_run({"perf", "record", "-N", "-o", data, build_with_lines(), "long"}, {});
  expect_run({"perf", "report", "-i", data, "--stdio", "--sort", "symbol"}, {"[.] kernel at ", ".cpp:5"});
}

} // namespace
