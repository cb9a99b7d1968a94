#include "workspace.hpp"

using namespace support;

namespace {

class precompile : public workspace {
protected:
  precompile() {
    fs::copy_file(SCENARIOS, program);
    fs::create_directory(libraries);
    for (const fs::directory_entry& library : fs::directory_iterator(FERRY_PREFIX "/lib"))
      if (library.is_regular_file() && library.path().filename() != "libferry-compiler.so")
        fs::copy_file(library, libraries / library.path().filename());
  }

  std::string without_compiler() const { return "LD_LIBRARY_PATH=" + libraries.string() + ":" STAND_IN; }

  const fs::path program = folder / "my app", libraries = folder / "lib";
};

TEST_F(precompile, a_program_runs_on_each_target_with_no_compiler) {
  expect_run({program, "plain"}, {"scenarios.cpp:", "is not precompiled for cpu", "libferry-compiler.so"},
             {without_compiler()}, 1);
  expect_run({tool, "precompile", program, "--target", "cuda:sm_75", "--target", "opencl"},
             {"kernels for cuda:sm_75, opencl, cpu:"}, {"FERRY_EMBED_IR=1"});
  for (const char* setting :
       {"FERRY_DEVICE=cpu", "FERRY_DEVICE=cuda", "FERRY_DEVICE=opencl", "FERRY_DISABLE=simd"}) {
    SCOPED_TRACE(setting);
    expect_run({program, "plain"}, {"result=5450 compiled=0 specialized=0 moved=0"},
               {without_compiler(), setting});
    expect_run({program, "everything"}, {"result=2 "}, {without_compiler(), setting});
  }
  expect_run({program, "constants", "3"}, {"result=14850 "}, {without_compiler()});
  expect_run({program, "through_pointer", "1"}, {"result=14850 "}, {without_compiler()});
  expect_run({program, "hot", "7"}, {"result=0 compiled=0 ", "without LLVM"});
  expect_run({program, "plain"}, {"is not precompiled for cuda:0"},
             {without_compiler(), "FERRY_DEVICE=cuda", "STAND_IN_CUDA_DEVICES=sm_70"}, 1);
}

TEST_F(precompile, the_ir_is_the_fallback) {
  expect_run({tool, "precompile", program, "--target", "cpu:native"}, {});
  expect_run({program, "plain"}, {"compiled=0 ", "without LLVM"});
  expect_run({program, "plain"}, {"result=5450 compiled=2 "}, {"FERRY_DISABLE=precompiled,cache"});
  expect_run({program, "plain"}, {"result=5450 compiled=1 "},
             {"FERRY_DEVICE=cuda", "FERRY_EMBED_IR=1", "LD_LIBRARY_PATH=" STAND_IN});

  std::string bytes = contents(program);
  for (std::size_t at = fs::file_size(SCENARIOS); at < bytes.size() - 4096; at += 1000) bytes[at] ^= 1;
  write(program, bytes);
  expect_run({program, "plain"}, {"result=5450 compiled=2 ", "is damaged"}, {"FERRY_LOG=compile"});
}

#ifdef __x86_64__
TEST_F(precompile, a_program_may_be_started_through_the_dynamic_linker) {
  expect_run({tool, "precompile", program, "--target", "cpu:neon"}, {"another architecture"}, {}, 1);
  expect_run({tool, "precompile", program, "--target", "cpu:native"}, {});
  expect_run({"/lib64/ld-linux-x86-64.so.2", program, "plain"}, {"result=5450 compiled=0 "},
             {without_compiler()});
}
#endif

TEST_F(precompile, a_library_has_its_own_code_even_by_a_relative_path) {
  const fs::path library = EDITIONS "/2/libhelper.so";
  expect_run({tool, "precompile", library, "-o", libraries / "libhelper.so"}, {"1 kernel for"});
  fs::current_path(folder);
  expect_run({program, "in_library"}, {"result=99000 compiled=0 "}, {"LD_LIBRARY_PATH=lib"});
  fs::current_path("/");
}

TEST_F(precompile, a_second_run_replaces_the_first_and_a_failure_changes_nothing) {
  const std::string original = contents(program);
  for (const char* bad : {"cpu:pentium9", "hip:gfx1", "cuda", "cpu:", "vulkan"})
    expect_run({tool, "precompile", program, "--target", bad}, {"ferry: "}, {}, 1);
  EXPECT_TRUE(contents(program) == original);
  expect_run({tool, "precompile", program, "--target", "cpu:native"}, {});
  const std::uintmax_t size = fs::file_size(program);
  expect_run({tool, "precompile", program, "--target", "cpu:native"}, {});
  EXPECT_EQ(fs::file_size(program), size);
  expect_run({program, "plain"}, {"result=5450 compiled=0 "}, {without_compiler()});
}

} // namespace
