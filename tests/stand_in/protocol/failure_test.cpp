#include "backends/cuda/stream.hpp"
#include "stand_in/protocol/harness.hpp"

#include <set>
#include <sys/wait.h>

namespace protocol {
namespace {

using cuda::staging_bytes;

void expect_usable(bench& b) {
  const bytes sent = random_bytes(2 * staging_bytes + 5, 1);
  EXPECT_TRUE(b.read<std::uint8_t>(b.holding(sent), sent.size()) == sent);
}

/// Makes each kind of call that works on a stream or on memory.
void use_everything(bench& b, bytes& received) {
  const device_address memory = b.holding(bytes(received.size(), 1));
  b.device.check_foreign(memory.buffer, 1);
  b.stream->fill(memory, 2, 10);
  b.stream->copy(memory + 10, memory, 10);
  b.launch(b.load("", ""), 1, 1, {});
  b.stream->download(received.data(), memory, received.size());
  b.stream->finish();
}

TEST(failures, of_each_call_in_turn) {
  gpu_device& device = *discover().devices.at(0);
  device.make_stream();
  const auto before = live_objects();
  std::set<std::string> failed_calls;
  for (int nth = 1;; ++nth) {
    SCOPED_TRACE(nth);
    bytes received(2 * staging_bytes + 1);
    std::optional<bench> b;
    const std::int64_t first_call = count("*");
    plan_failure("*", nth, code::unknown);
    try {
      use_everything(b.emplace(device), received);
      plan_failure(nullptr, 0, 0);
      EXPECT_EQ(received[15], 2);
      if (count("*") - first_call < nth) break;
    } catch (const ferry::device_error& error) {
      const std::string text = error.what();
      EXPECT_THAT(text, HasSubstr(either(" failed with CUDA_ERROR_UNKNOWN", " failed with hipErrorUnknown")));
      failed_calls.insert(text.substr(0, text.find(' ')));
      std::ranges::fill(received, 9);
      if (b) expect_usable(*b);
      EXPECT_TRUE(received == bytes(received.size(), 9)) << "a download was delivered after " << text;
    }
    b.reset();
    ASSERT_EQ(live_objects(), before);
    if (!is_hip()) call_driver("cuCtxSetCurrent", nullptr); // in case putting it back was what failed
  }
  EXPECT_EQ(failed_calls.size(), is_hip() ? 19U : 20U) << testing::PrintToString(failed_calls);
}

TEST(failures, a_context_that_cannot_be_made_is_tried_again) {
  if (is_hip()) return;
  in_new_process([] {
    gpu_device& device = *discover().devices.at(0);
    plan_failure("cuDevicePrimaryCtxRetain", 1, code::out_of_memory);
    EXPECT_THAT([&] { device.make_stream(); },
                throws("cuDevicePrimaryCtxRetain failed with CUDA_ERROR_OUT_OF_MEMORY"));
    bench b;
    expect_usable(b);
    EXPECT_EQ(count("cuDevicePrimaryCtxRetain"), 2);
  });
}

TEST(failures, no_memory_gives_null) {
  in_new_process([] {
    setenv("STAND_IN_MEMORY", "1000", 1);
    gpu_device& device = *discover().devices.at(0);
    void* first = device.allocate(600);
    EXPECT_NE(first, nullptr);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(first) % 128, 0U);
    EXPECT_EQ(device.allocate(600), nullptr);
    EXPECT_EQ(device.allocate(SIZE_MAX), nullptr);
    device.release(first);
    EXPECT_NE(device.allocate(1000), nullptr);
  });
}

TEST(failures, rejected_code) {
  bench b;
  const std::int64_t before = count("modules");
  EXPECT_THAT([&] { b.load("", "nonsense"); },
              throws(either("cuModuleLoadDataEx failed with CUDA_ERROR_INVALID_PTX: line 7 of the IR",
                            "hipModuleLoadDataEx failed with hipErrorInvalidImage")));
  EXPECT_THAT([&] { b.device.load(image_of("", "", either("sm_100", "gfx1100")), {}); },
              throws(either("code for sm_100 does not run on sm_90", "hipErrorNoBinaryForGpu")));
  EXPECT_THAT([&] { b.device.load(image_of("", ""), std::vector<std::string>({"k", "absent"})); },
              throws(either("CUDA_ERROR_NOT_FOUND: absent", "hipErrorNotFound: absent")));
  EXPECT_EQ(count("modules"), before);
  expect_usable(b);
}

TEST(failures, a_failed_kernel_spoils_its_device_only) {
  in_new_process([] {
    setenv(either("STAND_IN_CUDA_DEVICES", "STAND_IN_HIP_DEVICES"), either("sm_90,sm_90", "gfx942,gfx942"),
           1);
    bench b, other(*discover().devices.at(1));
    int received = 9;
    plan_failure("kernel", 1, code::launch_failed);
    b.launch(b.load("", ""), 1, 1, {});
    b.stream->download(&received, b.allocate(4), 4);
    const char* name = either("CUDA_ERROR_LAUNCH_FAILED", "hipErrorLaunchFailure");
    EXPECT_THAT([&] { b.stream->finish(); }, throws("StreamSynchronize", name));
    EXPECT_THAT([&] { b.stream->finish(); }, throws(name));
    EXPECT_THAT([&] { b.allocate(1); }, throws(name));
    EXPECT_EQ(received, 9);
    expect_usable(other);
  });
}

TEST(failures, a_driver_that_has_been_deinitialized) {
  in_new_process([] {
    bench b;
    b.holding<int>({1});
    plan_failure("*", 0, code::deinitialized);
    EXPECT_THAT([&] { b.stream->finish(); },
                throws(either("CUDA_ERROR_DEINITIALIZED", "hipErrorDeinitialized")));
  });
}

TEST(failures, calls_from_late_in_the_exit) {
  in_new_process(
      [] {
        static bench* late = nullptr;
        std::atexit([] {
          try {
            late->stream->set_cancelled(true);
            late->holding<int>({1});
          } catch (const ferry::device_error& error) {
            delete late;
            std::cerr << error.what();
          }
        });
        late = new bench;
        late->holding<int>({1});
      },
      "has shut down, because the program is exiting");
}

TEST(failures, a_forked_child_gets_errors) {
  in_new_process([] {
    bench b;
    if (fork() == 0) {
      const auto refusal = throws(either("CUDA_ERROR_NOT_INITIALIZED", "hipErrorNotInitialized"));
      _exit(!testing::Value([&] { b.stream->finish(); }, refusal));
    }
    int status = -1;
    wait(&status);
    EXPECT_EQ(status, 0);
    expect_usable(b);
  });
}

} // namespace
} // namespace protocol
