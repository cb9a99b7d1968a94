#include "stand_in/protocol/harness.hpp"

#include "stand_in/driver/control.hpp"

#include <dlfcn.h>
#include <filesystem>
#include <random>

namespace protocol {
namespace {

std::filesystem::path back_end_path, stand_in_path;

void* find(const std::filesystem::path& library, const char* symbol) {
  void* loaded = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* found = loaded ? dlsym(loaded, symbol) : nullptr;
  if (!found) throw std::runtime_error(dlerror());
  return found;
}

/// Whether the back end would pass over the stand-in for a later ROCm that this machine has.
bool is_shadowed() {
  if (!is_hip()) return false;
  for (char version = driver_file().back(); ++version <= '7';)
    if (dlopen((std::string("libamdhip64.so.") + version).c_str(), RTLD_LAZY | RTLD_LOCAL)) return true;
  return false;
}

} // namespace

bool is_hip() { return driver_file().starts_with("libamdhip64"); }
std::string driver_file() { return stand_in_path.filename(); }

discovery discover_in(const std::string& folder) {
  if (!folder.empty() && !dlopen((folder + "/" + driver_file()).c_str(), RTLD_LAZY | RTLD_LOCAL))
    throw std::runtime_error(dlerror());
  discovery found;
  reinterpret_cast<decltype(&ferry_discover)>(find(back_end_path, "ferry_discover"))({false, false}, found);
  return found;
}

discovery discover() { return discover_in(stand_in_path.parent_path()); }

void* find_in_stand_in(const char* symbol) { return find(stand_in_path, symbol); }

void plan_failure(const char* symbol, int nth, int code) {
  reinterpret_cast<decltype(&stand_in_fail)>(find_in_stand_in("stand_in_fail"))(symbol, nth, code);
}

std::int64_t count(const char* what) {
  return reinterpret_cast<decltype(&stand_in_count)>(find_in_stand_in("stand_in_count"))(what);
}

std::vector<std::int64_t> live_objects() {
  return {count("allocations"), count("pinned_allocations"), count("streams"), count("events")};
}

void in_new_process(const std::function<void()>& body, const char* output) {
  const auto run = [&] {
    body();
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int k = 0; k < result.total_part_count(); ++k) std::cerr << result.GetTestPartResult(k);
    std::exit(result.Failed());
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), output);
}

bench::~bench() {
  stream.reset();
  for (void* buffer : buffers_) device.release(buffer);
}

device_address bench::allocate(std::size_t bytes) { return {buffers_.emplace_back(device.allocate(bytes))}; }

const gpu_module& bench::load(const std::string& parameters, const std::string& body) {
  return *modules_.emplace_back(device.load(image_of(parameters, body), std::vector<std::string>{"k"}));
}

void bench::enter() const {
  if (is_hip()) return;
  int first = 0;
  void* primary = nullptr;
  call_driver("cuDeviceGet", &first, 0);
  call_driver("cuDevicePrimaryCtxRetain", &primary, first);
  call_driver("cuCtxSetCurrent", primary);
}

bytes random_bytes(std::size_t size, unsigned seed) {
  bytes made(size);
  std::minstd_rand random(seed + 1);
  for (std::uint8_t& byte : made) byte = random() >> 8;
  return made;
}

} // namespace protocol

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  if (count != 3) {
    std::cerr << "usage: protocol BACK_END_LIBRARY STAND_IN_LIBRARY\n";
    return 2;
  }
  protocol::back_end_path = arguments[1];
  protocol::stand_in_path = arguments[2];
  return protocol::is_shadowed() ? 77 : RUN_ALL_TESTS();
}
