// Builds small programs the way a user would, in a folder with spaces in its name.
#include "support/command.hpp"
#include "support/expect.hpp"

#include <filesystem>
#include <fstream>
#include <unistd.h>

using namespace support;

namespace {

namespace fs = std::filesystem;
using words = std::vector<std::string>;

const std::string driver = FERRY_PREFIX "/bin/ferry++";

constexpr const char* program = R"(#include <ferry/ferry.hpp>
#include <cstdio>
int main() {
  ferry::array<int> squares(100);
  ferry::for_each(100, [=](ferry::index_t i) { squares[i] = i * i; });
  std::printf("%d vectorized=%d\n", squares[99], int(ferry::stats().vectorized));
  try {
    ferry::for_each(101, [=](ferry::index_t i) { squares[i] = 0; });
  } catch (const ferry::bounds_error& problem) {
    std::puts(problem.what());
  }
  std::vector<int> list(10);
  try {
    ferry::for_each(11, [&](ferry::index_t i) { list[i] = 0; });
  } catch (const ferry::bounds_error& problem) {
    std::puts(problem.what());
  }
})";

std::string expect_success(const words& command, place where = place::current()) {
  const outcome got = run(command);
  if (got.status != 0) fail("exit status " + std::to_string(got.status) + ": " + got.output, where);
  return got.output;
}

void expect_refusal(const words& command, texts parts, place where = place::current()) {
  const outcome got = run(command);
  if (got.status != 1) fail("exit status " + std::to_string(got.status) + ": " + got.output, where);
  expect_contains(got.output, parts, where);
}

void expect_program_works(const std::string& path, place where = place::current()) {
  expect_contains(expect_success({path}, where),
                  {"9801 vectorized=1",
                   "my app.cpp:8: index 100 is outside extent 100 of dimension 0 of 'squares'",
                   "my app.cpp:14: index 10 is outside extent 10 of 'list'"},
                  where);
}

class toolchain : public testing::Test {
protected:
  void SetUp() override {
    fs::create_directories(folder_);
    fs::current_path(folder_);
    std::ofstream("my app.cpp") << program;
  }

  void TearDown() override {
    fs::current_path(start_);
    fs::remove_all(folder_);
  }

private:
  fs::path start_ = fs::current_path();
  fs::path folder_ = fs::temp_directory_path() / ("ferry toolchain " + std::to_string(getpid()));
};

TEST_F(toolchain, no_flags_are_needed) {
  EXPECT_EQ(expect_success({driver, "my app.cpp", "-o", "my app"}), "");
  expect_program_works("./my app");
}

TEST_F(toolchain, separate_steps_with_debug_information_draw_no_warning) {
  EXPECT_EQ(expect_success(
                {driver, "-c", "-g", "-O3", "-std=c++23", "-Wall", "-Wextra", "-Wpedantic", "my app.cpp"}),
            "");
  EXPECT_EQ(expect_success({driver, "-s", "my app.o"}), "");
  expect_program_works("./a.out");
}

TEST_F(toolchain, sanitizers) {
  expect_success({driver, "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "my app.cpp"});
  expect_program_works("./a.out");
}

TEST_F(toolchain, thread_sanitizer_sees_that_a_launch_synchronizes) {
  std::ofstream("sums.cpp") << R"(#include <ferry/ferry.hpp>
    int main() { return ferry::sum(1000000, [](ferry::index_t i) { return i % 2; }) != 500000; })";
  expect_success({driver, "-O1", "-fsanitize=thread", "sums.cpp"});
  EXPECT_EQ(expect_success({"./a.out"}), "");
}

TEST_F(toolchain, a_precompiled_header) {
  std::ofstream("all.hpp") << "#include <ferry/ferry.hpp>";
  expect_success({driver, "all.hpp", "-o", "all.pch"});
  expect_success({driver, "-include-pch", "all.pch", "my app.cpp"});
  expect_program_works("./a.out");
}

TEST_F(toolchain, a_static_unwinder_is_refused) {
  expect_refusal({driver, "-static-libgcc", "my app.cpp"}, {"-static-libgcc cannot be used"});
}

// The plugin adds to every loop, and must take all of it out again.
TEST_F(toolchain, loops_on_the_host_are_unchanged) {
  std::ofstream("loops.cpp") << R"(#include <cstdio>
    #include <unistd.h>
    constexpr int triangle(int n) { int s = 0; for (int k = 0; k < n; ++k) s += k; return s; }
    static_assert(triangle(5) == 10);
    int main() {
      int total = 0;
      #pragma omp parallel for collapse(2) reduction(+ : total)
      for (int y = 0; y < 10; ++y) for (int x = 0; x < 10; ++x) total += triangle(x);
      std::printf("%d\n", total);
      std::fflush(stdout);
      if (fork() == 0) { alarm(1); while (true); std::puts("fell through"); }
    })";
  expect_success({driver, "-O2", "-fopenmp", "-w", "loops.cpp"});
  EXPECT_EQ(expect_success({"./a.out"}), "1200\n");
}

TEST_F(toolchain, version) { expect_contains(expect_success({driver, "--version"}), {"clang version 22"}); }

TEST_F(toolchain, a_file_that_only_holds_arrays_builds_with_gcc) {
  std::ofstream("table.cpp") << R"(#include <ferry/ferry.hpp>
    ferry::array<float, 2> make_table() {
      ferry::array<float, 2> table(4, 50);
      table.fill(0.5f);
      table(3, 49) = 100;
      return table.slice(2, 4);
    }
    float entry(ferry::array<float, 2> table, int y) { return table(y, 0); })";
  std::ofstream("main.cpp") << R"(#include <ferry/ferry.hpp>
    #include <cstdio>
    ferry::array<float, 2> make_table();
    float entry(ferry::array<float, 2> table, int y);
    int main() {
      const auto table = make_table();
      std::printf("%g\n", ferry::sum(table.shape(), [=](int y, int x) { return table(y, x); }));
      try {
        ferry::for_each(3, [=](int y) { entry(table, y); });
      } catch (const ferry::bounds_error& problem) {
        std::puts(problem.what());
      }
    })";
  EXPECT_EQ(expect_success({"g++", "-std=c++20", "-Wall", "-Wextra", "-I", FERRY_HEADERS, "-c", "table.cpp"}),
            "");
  expect_success({driver, "main.cpp", "table.o"});
  expect_contains(expect_success({"./a.out"}), {"149.5\n", "table.cpp:8: index 2 is outside extent 2"});
}

TEST_F(toolchain, a_launch_without_the_plugin_names_the_fix) {
  for (const char* compiler : {"g++", PLAIN_CLANG})
    expect_refusal({compiler, "-std=c++20", "-I", FERRY_HEADERS, "-fsyntax-only", "my app.cpp"},
                   {"build it with ferry++"});
}

TEST_F(toolchain, mistakes_do_not_compile) {
  std::ofstream("mistakes.cpp") << R"(#include <ferry/ferry.hpp>
    void mistakes(ferry::array<int> a, ferry::array<int> b) {
      ferry::reduce(9, 0, [](auto p, auto q) { return p + q; }, [](ferry::index_t) { return 0.5; });
      a.slice(0, 2) = b;
      ferry::for_each({2, 3}, [](ferry::index_t) {});
      ferry::array<std::vector<int>> lists;
      ferry::for_each(1e6, [](ferry::index_t) {});
      ferry::array<int, 2>(2, 2)[1][1] = 0;
    })";
  expect_refusal({driver, "-fsyntax-only", "mistakes.cpp"},
                 {"init has a narrower type", "mistakes.cpp:4:21: error: no viable overloaded '='",
                  "one ferry::index_t for each extent", "must be trivially destructible",
                  "a size must be an integer", "write a(y, x)"});
}

TEST_F(toolchain, find_package) {
  std::ofstream("CMakeLists.txt") << R"(
    cmake_minimum_required(VERSION 3.25)
    project(app CXX)
    find_package(Ferry REQUIRED)
    add_executable(app "my app.cpp")
    target_link_libraries(app PRIVATE Ferry::ferry))";
  expect_success({CMAKE_PROGRAM, "-B", "build", "-G", "Ninja",
                  std::string("-DCMAKE_CXX_COMPILER=") + PLAIN_CLANG,
                  std::string("-DCMAKE_PREFIX_PATH=") + FERRY_PREFIX});
  expect_success({CMAKE_PROGRAM, "--build", "build"});
  expect_program_works("build/app");
}

} // namespace
