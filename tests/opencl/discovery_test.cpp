// A process loads its drivers once, so each search runs in a child.
#include "back_end.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace opencl_test {
namespace {

namespace fs = std::filesystem;

bool is_loaded(const std::string& library) {
  return (std::ostringstream() << std::ifstream("/proc/self/maps").rdbuf()).str().find(library) !=
         std::string::npos;
}

class discovery_test : public testing::Test {
protected:
  void SetUp() override {
    if (!fs::exists(pocl)) GTEST_SKIP() << "PoCL is not installed";
    fs::create_directories(vendors);
    fs::copy_file(pocl, vendors / "pocl.icd");
    setenv("OCL_ICD_VENDORS", vendors.c_str(), 1);
    unsetenv("OCL_ICD_FILENAMES");
  }

  void TearDown() override { fs::remove_all(vendors); }

  static void expect_in_child(void (*checks)()) {
    EXPECT_EXIT((checks(), std::_Exit(HasFailure())), testing::ExitedWithCode(0), "");
  }

  const fs::path pocl = "/etc/OpenCL/vendors/pocl.icd";
  const fs::path vendors = fs::path(testing::TempDir()) / ("ferry-vendors-" + std::to_string(getpid()));
};

void expect_nothing_quickly() {
  const discovery found = discover(false);
  EXPECT_TRUE(found.devices.empty());
  EXPECT_FALSE(found.remarks.empty());
  EXPECT_FALSE(is_loaded("libpocl"));
}

TEST_F(discovery_test, only_a_thorough_search_loads_a_cpu_driver) {
  expect_in_child([] {
    expect_nothing_quickly();
    const discovery found = discover(true);
    ASSERT_EQ(found.devices.size(), 1U);
    EXPECT_TRUE(found.devices[0]->describe().spec.is_cpu);
    EXPECT_EQ(discover(true).devices, found.devices);
  });
}

TEST_F(discovery_test, the_setting_may_name_one_file) {
  setenv("OCL_ICD_VENDORS", (vendors / "pocl.icd").c_str(), 1);
  expect_in_child(expect_nothing_quickly);
}

TEST_F(discovery_test, a_broken_driver_is_a_remark) {
  std::ofstream(vendors / "broken.icd") << "libno-such-driver.so\n";
  expect_in_child([] {
    expect_nothing_quickly();
    EXPECT_NE(discover(false).remarks.at(0).find("libno-such-driver.so"), std::string::npos);
  });
}

/// Under another name, Oclgrind passes for a GPU's driver.
TEST_F(discovery_test, a_gpu_is_used_without_loading_the_cpu_driver_beside_it) {
  if (!fs::exists(OCLGRIND_DRIVER)) GTEST_SKIP() << "Oclgrind is not installed";
  fs::create_symlink(OCLGRIND_DRIVER, vendors / "libgpu.so");
  std::ofstream(vendors / "zz.icd") << (vendors / "libgpu.so").string() << '\n';
  expect_in_child([] {
    const discovery quick = discover(false);
    ASSERT_EQ(quick.devices.size(), 1U);
    gpu_device& gpu = *quick.devices[0];
    const std::string entry = "stop";
    const auto code = gpu.load("kernel void stop(global uint* p, ulong offset) { *p = 1; }", {&entry, 1});
    const auto stream = gpu.make_stream();
    const device_address flags = stream->flags();
    stream->launch({*code, 0, 1, 1, {&flags, 1}, {}});
    EXPECT_TRUE(stream->finish());
    gpu.release(gpu.allocate(64));
    EXPECT_FALSE(is_loaded("libpocl"));

    const discovery all = discover(true);
    ASSERT_EQ(all.devices.size(), 2U);
    EXPECT_EQ(all.devices[0], &gpu);
  });
}

} // namespace
} // namespace opencl_test
