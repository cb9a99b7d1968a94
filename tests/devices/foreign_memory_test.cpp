// borrow, adopt, native and start_copy.
#include "transfers.hpp"

#include <cstring>
#include <dlfcn.h>
#include <span>

using namespace std::chrono_literals;
using namespace support;

namespace {

template <class Function>
Function* from_driver(std::initializer_list<const char*> libraries, const char* name) {
  for (const char* file : libraries)
    if (void* library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD))
      return reinterpret_cast<Function*>(dlsym(library, name));
  throw std::runtime_error(std::string("no driver has ") + name);
}

/// Starts to set each byte, as a library of the device's would.
void start_fill(const ferry::native_guard<int>& to, unsigned char value) {
  using std::size_t;
  using memset_async = int(void*, unsigned char, size_t, void*);
  const size_t size = to.size() * sizeof(int);
  int status = 0;
  switch (ferry::default_device().kind()) {
  case ferry::device_kind::cpu: std::memset(to.data(), value, size); break;
  case ferry::device_kind::cuda: {
    void* context = nullptr;
    int card = 0;
    status = from_driver<int(int*, int)>({"libcuda.so.1"}, "cuDeviceGet")(&card, 0);
    status |= from_driver<int(void**, int)>({"libcuda.so.1"}, "cuDevicePrimaryCtxRetain")(&context, card);
    status |= from_driver<int(void*)>({"libcuda.so.1"}, "cuCtxSetCurrent")(context);
    status |=
        from_driver<memset_async>({"libcuda.so.1"}, "cuMemsetD8Async")(to.data(), value, size, to.stream());
    break;
  }
  case ferry::device_kind::hip:
    status = from_driver<memset_async>({"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"},
                                       "hipMemsetD8Async")(to.data(), value, size, to.stream());
    break;
  case ferry::device_kind::opencl:
    status = from_driver<int(void*, void*, const void*, size_t, size_t, size_t, unsigned, void*, void*)>(
        {"libOpenCL.so.1"}, "clEnqueueFillBuffer")(to.stream(), to.buffer(), &value, 1, to.offset(), size, 0,
                                                   nullptr, nullptr);
  }
  ASSERT_EQ(status, 0);
}

TEST(borrow, stays_resident_and_comes_home_with_its_last_handle) {
  std::vector<int> owned = counting(items).to_vector();
  auto numbers = ferry::borrow(owned.data(), items);
  int* raw = owned.data() + 5;
  expect_moved(bytes, 0, [&] {
    add(numbers, 1);
    ferry::for_each(items, [=](index_t i) { ++raw[i - 5]; });
    ferry::for_each(items, [&](index_t i) { ++owned[i]; });
  });
  auto part = numbers.slice(0, 1);
  expect_moved(0, 0, [&] { numbers = {}; });
  expect_moved(0, bytes, [&] { part = {}; });
  expect_counting(owned.data(), items, 3);
}

TEST(borrow, the_cpu_follows_pointers_into_it) {
  std::vector<int> owned = counting(items).to_vector();
  const auto numbers = ferry::borrow(owned.data(), items);
  add(numbers, 1);
  ferry::for_each(items, [raw = owned.data()](index_t i) { ++raw[i]; }, on_cpu());
  add(numbers, 1);
  expect_counting(numbers, 3);
}

TEST(borrow, memory_that_is_const) {
  static const int table[] = {3, 4, 5};
  const int* pointer = table;
  const auto kept = ferry::borrow(pointer, 3);
  EXPECT_EQ(ferry::sum(3, [=](index_t i) { return pointer[i] + kept[i]; }), 24);
}

TEST(borrow, memory_at_any_alignment) {
  std::vector<int> owned = counting(items + 3).to_vector();
  for (int first = 0; first < 4; ++first) {
    add(ferry::borrow(owned.data() + first, items), 1);
    add(ferry::borrow(owned.data() + first, items), -1);
  }
  expect_counting(owned.data(), items + 3, 0);
}

TEST(borrow, twice_shares_and_in_part_is_an_error) {
  std::vector<int> owned = counting(items).to_vector();
  const auto most = ferry::borrow(owned.data(), 1000);
  add(most, 1);
  expect_counting(ferry::borrow(owned.data(), 10, 10).reshape(100), 1);
  expect_error<ferry::usage_error>([&] { ferry::borrow(owned.data() + 990, 20); },
                                   {"borrow: a part of this memory"});
  expect_error<ferry::usage_error>([] { ferry::borrow(static_cast<int*>(nullptr), 3); },
                                   {"borrow: the pointer is null"});
  expect_error<ferry::usage_error>([&] { ferry::borrow(owned.data(), -3); },
                                   {"borrow: the size -3 is negative"});
  EXPECT_TRUE(ferry::borrow(static_cast<int*>(nullptr), 0).empty());
}

TEST(borrow, a_vector_of_which_a_part_is_borrowed) {
  has_exits_on_gpus();
  std::vector<int> owned = counting(items).to_vector();
  const auto half = ferry::borrow(owned.data(), 500);
  add(half, 1);
  ferry::for_each(items, [&](index_t i) { owned[i] += i < 500 ? 1 : 2; });
  expect_counting(half, 2);
  EXPECT_EQ(owned.back(), items + 2);
}

TEST(native, work_on_its_stream_comes_before_the_next_use) {
  const auto numbers = counting(items);
  add(numbers, 1);
  expect_moved(0, 0, [&] {
    start_fill(numbers.slice(10, 20).native(), 1);
    const auto open = numbers.slice(30, 40).native();
    start_fill(open, 2);
    add(numbers, 1);
    start_fill(open, 3);
    EXPECT_EQ(open.size(), 10U);
  });
  EXPECT_EQ(numbers.slice(9, 11).to_vector(), (std::vector{12, 0x01010102}));
  EXPECT_EQ(numbers.slice(39, 41).to_vector(), (std::vector{0x03030303, 43}));
}

TEST(native, reading_leaves_the_hosts_copy_current) {
  const auto numbers = counting(items);
  expect_moved(bytes, 0, [&] {
    EXPECT_NE(numbers.native_read().buffer(), nullptr);
    expect_counting(numbers, 0);
  });
  EXPECT_EQ(ferry::array<int>().native().size(), 0U);
  expect_error<ferry::usage_error>([] { ferry::array<int, 2>(4, 4).section({0, 0}, {2, 2}).native(); },
                                   {"gaps"});
}

TEST(adopt, uses_the_memory_in_place_and_leaves_the_values_there) {
  const auto owner = counting(items);
  {
    const auto memory = owner.native();
    const auto adopted = ferry::adopt<int>(ferry::default_device(), memory.buffer(), items);
    expect_moved(0, 0, [&] { add(adopted, 1); });
    for (int& value : adopted.write()) value += 2;
  }
  expect_counting(owner, 3);
}

TEST(adopt, refuses_what_is_not_the_devices) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU cannot tell";
  const auto memory = counting(items).native();
  expect_error<ferry::usage_error>([&] { ferry::adopt<int>({}, memory.buffer(), 1 << 24); }, {"adopt: "});
  expect_error<ferry::usage_error>([] { ferry::adopt({}, static_cast<int*>(nullptr), 3); },
                                   {"adopt: the pointer is null"});
}

TEST(start_copy, later_uses_wait_for_it) {
  const index_t n = 3 << 20;
  const std::vector<int> source = counting(n).to_vector();
  const ferry::array<int> first(n), second(n);
  std::vector<int> result(n);
  add(first, 0);
  expect_moved(n * sizeof(int), n * sizeof(int), [&] {
    const ferry::job up = ferry::start_copy(source, first);
    add(first, 1);
    EXPECT_TRUE(ferry::start_copy(first, second).wait_for(100s));
    ferry::job down = ferry::start_copy(second, std::span(result));
    down.wait();
    EXPECT_TRUE(down.done());
  });
  expect_counting(result.data(), n, 1);

  const ferry::job again = ferry::start_copy(source, second);
  EXPECT_EQ(second[n - 1], n);
  const ferry::job last = ferry::start_copy(first, second);
  add(second, 1, on_cpu());
  expect_counting(second, 2);
}

TEST(start_copy, checks_the_shapes) {
  const std::vector<int> three(3);
  expect_error<ferry::usage_error>([] { return ferry::start_copy(counting(3), counting(4)); },
                                   {"start_copy: shape 3 does not match shape 4"});
  expect_error<ferry::usage_error>([&] { return ferry::start_copy(three, counting(4)); },
                                   {"start_copy: shape 3"});
  EXPECT_TRUE(ferry::start_copy(counting(0), counting(0)).done());
}

} // namespace
