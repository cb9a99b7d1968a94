// The stand-in catches what a real driver forbids.
#include "stand_in/protocol/harness.hpp"

#include <filesystem>
#include <fstream>

namespace protocol {
namespace {

constexpr std::size_t four = 4;

char* pinned_memory() {
  char* memory = nullptr;
  call_driver(either("cuMemHostAlloc", "hipHostMalloc"), &memory, four, 0);
  return memory;
}

void start_upload(bench& b, device_address to, const void* from) {
  call_driver(either("cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync"), to.buffer, from, four,
              b.stream->native());
}

/// `action` aborts with `text`.
void expect_breach(const char* text, void (*action)(bench&)) {
  const auto run = [&] {
    bench b;
    b.enter();
    action(b);
  };
  EXPECT_EXIT(run(), testing::KilledBySignal(SIGABRT), text);
}

TEST(breaches, a_call_before_init) {
  int devices = 0;
  EXPECT_DEATH(call_driver(either("cuDeviceGetCount", "hipGetDeviceCount"), &devices), "not initialized");
}

TEST(breaches, the_wrong_context) {
  if (is_hip()) return;
  expect_breach("cuStreamSynchronize: the thread has no current context", [](bench& b) {
    call_driver("cuCtxSetCurrent", nullptr);
    call_driver("cuStreamSynchronize", b.stream->native());
  });
  expect_breach("another context", [](bench& b) {
    int first = 0;
    void* own = nullptr;
    call_driver("cuDeviceGet", &first, 0);
    call_driver("cuCtxCreate_v2", &own, 0, first);
    call_driver("cuStreamSynchronize", b.stream->native());
  });
}

TEST(breaches, a_destroyed_handle) {
  expect_breach("destroyed", [](bench& b) {
    void* gone = b.device.make_stream()->native();
    call_driver(either("cuStreamSynchronize", "hipStreamSynchronize"), gone);
  });
}

TEST(breaches, of_copies) {
  expect_breach("not within one allocation", [](bench& b) { b.stream->fill(b.allocate(10) + 1, 0, 10); });
  expect_breach("not within one allocation", [](bench& b) { b.read<char>(b.allocate(10), 11); });
  expect_breach("not pinned", [](bench& b) { start_upload(b, b.allocate(four), &four); });
  expect_breach("overlap", [](bench& b) {
    const device_address memory = b.allocate(10);
    b.stream->copy(memory, memory + 4, 5);
  });
}

TEST(breaches, of_allocations) {
  expect_breach("freed while work", [](bench& b) { b.device.release(b.holding<int>({1}).buffer); });
  expect_breach("freed while work", [](bench& b) {
    const device_address memory = b.allocate(10);
    b.launch(b.load("GLOBAL %a", ""), 1, 1, {memory + 10});
    b.device.release(memory.buffer);
  });
  expect_breach("not within one allocation", [](bench& b) { b.device.release(b.allocate(10).buffer); });
  expect_breach("managed", [](bench&) {
    void* memory = nullptr;
    call_driver(either("cuMemAllocManaged", "hipMallocManaged"), &memory, four, 1);
  });
}

TEST(breaches, of_launches) {
  expect_breach("number of groups", [](bench& b) { b.launch(b.load("", ""), 0, 1, {}); });
  expect_breach("number of groups", [](bench& b) { b.launch(b.load("", ""), 1U << 31, 1, {}); });
  expect_breach("size of a group", [](bench& b) { b.launch(b.load("", ""), 1, 257, {}); });
  expect_breach("size of the parameters", [](bench& b) { b.launch(b.load("i64 %x", ""), 1, 1, {}, {1, 2}); });
  if (is_hip())
    expect_breach("threads or more", [](bench& b) { b.launch(b.load("", ""), 1 << 24, 256, {}); });
}

TEST(breaches, the_host_cannot_follow_a_device_address) {
  EXPECT_EXIT(*static_cast<volatile char*>(bench().allocate(1).buffer) = 1, testing::KilledBySignal(SIGSEGV),
              "");
}

TEST(breaches, work_is_deferred_until_a_wait) {
  in_new_process([] {
    bench b;
    b.enter();
    const device_address memory = b.allocate(four);
    char *staging = pinned_memory(), early = 0;
    staging[0] = 2;
    start_upload(b, memory, staging);
    call_driver(either("cuMemcpyDtoH_v2", "hipMemcpyDtoH"), &early, memory.buffer, std::size_t{1});
    EXPECT_TRUE(early != 0 && early != 2) << "fresh memory must hold garbage";
    staging[0] = 4;
    EXPECT_EQ(b.read<char>(memory, 1)[0], 4);
  });
}

TEST(stand_in, saves_images) {
  in_new_process([] {
    std::string folder = testing::TempDir() + "images.XXXXXX";
    setenv("STAND_IN_SAVE", mkdtemp(folder.data()), 1);
    bench().load("", "");
    const std::filesystem::path saved = *std::filesystem::directory_iterator(folder);
    EXPECT_EQ(saved.extension(), either(".ptx", ".hsaco"));
    std::ifstream file(saved);
    EXPECT_EQ(std::string(std::istreambuf_iterator(file), {}), image_of("", ""));
    std::filesystem::remove_all(folder);
  });
}

} // namespace
} // namespace protocol
