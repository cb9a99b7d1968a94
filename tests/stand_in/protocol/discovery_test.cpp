// What is found, and what is said of the rest.
#include "stand_in/protocol/harness.hpp"

#include <dlfcn.h>

namespace protocol {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

void set_devices(const char* cuda, const char* hip) {
  setenv("STAND_IN_CUDA_DEVICES", cuda, 1);
  setenv("STAND_IN_HIP_DEVICES", hip, 1);
}

void expect_only_remark(const discovery& found, const std::string& text) {
  EXPECT_THAT(found.devices, IsEmpty());
  EXPECT_THAT(found.remarks, ElementsAre(HasSubstr(text)));
}

TEST(discovery, describes_devices_without_a_context) {
  in_new_process([] {
    set_devices("sm_90,sm_120", "gfx942:sramecc+:xnack-,gfx1100");
    setenv("STAND_IN_MEMORY", "5000000000", 1);
    const discovery found = discover();
    ASSERT_EQ(found.devices.size(), 2U);
    EXPECT_THAT(found.remarks, IsEmpty());
    const gpu_description& first = found.devices[0]->describe();
    EXPECT_EQ(first.name, either("Stand-in sm_90", "Stand-in gfx942"));
    EXPECT_EQ(first.spec.format, is_hip() ? gpu_format::hsaco : gpu_format::ptx);
    EXPECT_EQ(first.spec.architecture, either("sm_90", "gfx942:sramecc+:xnack-"));
    EXPECT_EQ(first.spec.max_group, 1024);
    EXPECT_EQ(first.spec.max_parameter_bytes, 4096U);
    EXPECT_EQ(first.memory, 5000000000U);
    EXPECT_EQ(first.max_allocation, first.memory);
    EXPECT_EQ(first.compute_units, 4);
    EXPECT_EQ(first.lanes, is_hip() ? 64 : 32);
    EXPECT_TRUE(first.live_flags);
    EXPECT_EQ(found.devices[1]->describe().spec.architecture, either("sm_120", "gfx1100"));
    EXPECT_EQ(found.devices[1]->describe().lanes, 32);
    EXPECT_EQ(count("contexts"), 0);
    EXPECT_EQ(discover().devices, found.devices);
    EXPECT_EQ(count(either("cuInit", "hipInit")), 1);
  });
}

TEST(discovery, no_device) {
  in_new_process([] {
    set_devices("none", "none");
    expect_only_remark(discover(), either("cuInit failed with CUDA_ERROR_NO_DEVICE",
                                          "hipInit failed with hipErrorNoDevice"));
  });
}

TEST(discovery, failing_init) {
  in_new_process([] {
    setenv("STAND_IN_FAIL", "cuInit:1:12345,hipInit:1:999", 1);
    expect_only_remark(discover(),
                       either("cuInit failed with error 12345", "hipInit failed with hipErrorUnknown"));
  });
}

TEST(discovery, missing_symbol) {
  in_new_process([] {
    expect_only_remark(discover_in(EMPTY_DRIVERS),
                       driver_file() + " has no " + either("cuGetErrorName", "hipGetErrorName"));
  });
}

TEST(discovery, whatever_this_machine_has) {
  in_new_process([] {
    const discovery found = discover_in("");
    EXPECT_FALSE(found.devices.empty() && found.remarks.empty());
    if (!is_hip() && !dlopen("libcuda.so.1", RTLD_LAZY))
      expect_only_remark(found, "libcuda.so.1 was not found");
  });
}

TEST(discovery, a_device_that_does_not_answer_is_left_out) {
  in_new_process([] {
    set_devices("sm_75,sm_90", "gfx1100,gfx942");
    setenv("STAND_IN_FAIL",
           "cuDeviceGetName:1:999,hipGetDeviceProperties:1:999,hipGetDevicePropertiesR0000:1:999", 1);
    const discovery found = discover();
    EXPECT_THAT(found.remarks, ElementsAre(HasSubstr("device 0 was left out")));
    ASSERT_EQ(found.devices.size(), 1U);
    bench b(*found.devices[0]);
    b.load("", "");
  });
}

TEST(discovery, old_cuda_driver) {
  if (is_hip()) return;
  in_new_process([] {
    setenv("STAND_IN_CUDA_VERSION", "11070", 1);
    expect_only_remark(discover(), "libcuda.so.1 supports CUDA 11.7, and Ferry needs 11.8 or later");
  });
}

TEST(discovery, unusable_cuda_cards) {
  if (is_hip()) return;
  in_new_process([] {
    set_devices("sm_37,sm_50,sm_90:prohibited", "");
    const discovery found = discover();
    EXPECT_EQ(found.devices.size(), 1U);
    EXPECT_THAT(found.remarks,
                ElementsAre("device 0 was left out: Stand-in sm_37 is sm_37, and Ferry needs sm_50 or later",
                            "device 2 was left out: Stand-in sm_90 is in the compute mode 'prohibited'"));
  });
}

std::uintptr_t current() {
  std::uintptr_t context = 0;
  call_driver(either("cuCtxGetCurrent", "hipGetDevice"), &context);
  return context;
}

void use_and_keep_context(gpu_device& device) {
  const std::uintptr_t before = current();
  {
    bench b(device);
    const bytes sent = random_bytes(100, 0);
    b.launch(b.load("", ""), 1, 1, {});
    EXPECT_EQ(b.read<std::uint8_t>(b.holding(sent), sent.size()), sent);
    EXPECT_THROW(device.load("nonsense", {}), ferry::device_error);
    EXPECT_EQ(current(), before);
  }
  EXPECT_EQ(current(), before);
}

TEST(contexts, the_callers_is_left_as_it_was) {
  in_new_process([] {
    set_devices("sm_90,sm_90", "gfx942,gfx942");
    const discovery found = discover();
    for (gpu_device* device : found.devices) use_and_keep_context(*device);
    EXPECT_EQ(count("contexts"), 2);
    if (is_hip()) {
      call_driver("hipSetDevice", 1);
    } else {
      int second = 0;
      void* own = nullptr;
      call_driver("cuDeviceGet", &second, 1);
      call_driver("cuCtxCreate_v2", &own, 0, second);
    }
    ASSERT_NE(current(), 0U);
    for (gpu_device* device : found.devices) use_and_keep_context(*device);
  });
}

TEST(contexts, a_users_memory_is_checked) {
  in_new_process([] {
    set_devices("sm_90,sm_90", "gfx942,gfx942");
    bench b;
    b.enter();
    char *memory = nullptr, *pinned = nullptr, pageable = 0;
    call_driver(either("cuMemAlloc_v2", "hipMalloc"), &memory, std::size_t{1000});
    call_driver(either("cuMemHostAlloc", "hipHostMalloc"), &pinned, std::size_t{1000}, 0);
    b.device.check_foreign(memory, 1000);
    b.device.check_foreign(memory + 400, 600);
    const auto refusal = throws<ferry::usage_error, const char*>;
    EXPECT_THAT([&] { b.device.check_foreign(memory + 400, 601); }, refusal("room for 600 bytes, and 601"));
    EXPECT_THAT([&] { b.device.check_foreign(pinned, 1); }, refusal("not to device memory"));
    EXPECT_THAT([&] { b.device.check_foreign(&pageable, 1); }, refusal("not to device memory"));
    EXPECT_THAT([&] { b.device.check_foreign(nullptr, 1); }, refusal("not to device memory"));
    EXPECT_THAT([&] { discover().devices[1]->check_foreign(memory, 1); }, refusal("another device"));

    // Ferry's streams share the context of the runtime API.
    b.stream->fill({memory}, 7, 1000);
    EXPECT_EQ(call_driver(either("cuStreamSynchronize", "hipStreamSynchronize"), b.stream->native()), 0);
    call_driver(either("cuMemcpyDtoH_v2", "hipMemcpyDtoH"), &pageable, memory, std::size_t{1});
    EXPECT_EQ(pageable, 7);

    // The check waits for work on any stream.
    b.stream->fill({memory}, 8, 1000);
    b.device.check_foreign(memory, 1000);
    call_driver(either("cuMemcpyDtoH_v2", "hipMemcpyDtoH"), &pageable, memory, std::size_t{1});
    EXPECT_EQ(pageable, 8);
  });
}

} // namespace
} // namespace protocol
