// The `ferry` tool.
#include "support/command.hpp"
#include "support/expect.hpp"

#include <filesystem>
#include <fstream>

using namespace support;
namespace fs = std::filesystem;

namespace {

class tool : public testing::Test {
protected:
  void TearDown() override { fs::remove_all(folder); }

  static std::string expect_tool(std::vector<std::string> arguments, int status, texts parts,
                                 const std::vector<std::string>& settings = {},
                                 place where = place::current()) {
    arguments.insert(arguments.begin(), TOOL);
    const outcome got = run(arguments, settings);
    if ((got.status != 0) != (status != 0) || got.status >= 128)
      fail("exit status " + std::to_string(got.status) + ": " + got.output, where);
    expect_contains(got.output, parts, where);
    return got.output;
  }

  static std::string contents(const fs::path& file) {
    std::ifstream in(file, std::ios::binary);
    return {std::istreambuf_iterator<char>(in), {}};
  }

  const fs::path folder = fs::temp_directory_path() / ("ferry tool " + std::to_string(getpid()));
};

TEST_F(tool, devices_says_what_is_there_and_why_the_rest_is_not) {
  expect_tool({"devices"}, 0,
              {"cpu ", "(the default)", "PTX for sm_90", "used only when asked for",
               "hip       absent: ", "opencl    absent: "},
              {"LD_LIBRARY_PATH=" STAND_IN, "STAND_IN_HIP_DEVICES=none", "OCL_ICD_VENDORS=/nonexistent"});
  expect_tool({"devices"}, 1, {"cpu ", "FERRY_DEVICE=cuda:7: "}, {"FERRY_DEVICE=cuda:7"});
}

TEST_F(tool, emit_writes_a_file_for_each_kernel_and_target) {
  const struct {
    const char *target, *extension, *sign;
  } cases[] = {{"cpu", ".s", "ferry_run"},           {"cpu:neon", ".s", ".4s"},
               {"CPU:znver4", ".s", "zmm"},          {"cuda:sm_90", ".ptx", ".target sm_90"},
               {"hip:gfx942", ".hsaco", "gfx942"},   {"opencl", ".cl", "kernel __attribute__"},
               {"spirv", ".spv", "\x03\x02\x23\x07"}};
  for (const auto& [target, extension, sign] : cases) {
    SCOPED_TRACE(target);
    fs::remove_all(folder);
    expect_tool({"emit", SCENARIOS, "--target", target, "-o", folder / "new"}, 0, {"scenarios.cpp:"});
    int files = 0, signed_files = 0;
    for (const auto& entry : fs::directory_iterator(folder / "new")) {
      const fs::path& file = entry.path();
      EXPECT_EQ(file.extension(), extension);
      ++files;
      signed_files += contents(file).find(sign) != std::string::npos;
    }
    EXPECT_GE(files, 4);
    EXPECT_GE(signed_files, 4);
  }
}

TEST_F(tool, an_instruction_that_the_target_lacks_is_an_error) {
  expect_tool({"emit", SCENARIOS, "--target", "hip:gfx700", "-o", folder}, 1,
              {"scenarios.cpp:", "could not be compiled"});
}

TEST_F(tool, emit_refuses_bad_input) {
  fs::create_directories(folder);
  const auto refuses = [&](const std::string& program, const char* target, const char* why) {
    expect_tool({"emit", program, "--target", target, "-o", folder / "out"}, 1, {why});
    EXPECT_FALSE(fs::exists(folder / "out"));
  };
  refuses(SCENARIOS, "metal", "'metal' is not valid. Use one of: cpu");
  refuses(SCENARIOS, "cuda", "cuda:sm_90");
  refuses(SCENARIOS, "cuda:sm_1", "'sm_1' is not a CUDA architecture");
  refuses(SCENARIOS, "hip:gfx1", "'gfx1' is not an AMD architecture");
  refuses(SCENARIOS, "cpu:z80", "'z80' is not a CPU");
  refuses(folder / "missing", "cpu", "No such file");
  std::ofstream(folder / "text") << std::string(100, 'x');
  refuses(folder / "text", "cpu", "is not a program");
  refuses(TOOL, "cpu", "has no Ferry kernels");
  std::ofstream(folder / "cut") << contents(SCENARIOS).substr(0, 20000);
  refuses(folder / "cut", "cpu", "is damaged");
  expect_tool({}, 1, {"devices", "emit"});
}

} // namespace
