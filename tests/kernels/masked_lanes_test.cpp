// A lane that is switched off must not trap, store or divide.
#include "support/oracle.hpp"

#include <climits>
#include <optional>
#include <sys/mman.h>
#include <unistd.h>

using namespace support;

namespace {

/// A page between two that cannot be touched. It is borrowed, so that a GPU can follow pointers into it.
class fenced_page {
public:
  fenced_page() {
    mprotect(all_ + size_, size_, PROT_READ | PROT_WRITE);
    for (std::size_t k = 0; k < size_; ++k) all_[size_ + k] = static_cast<char>(hash(index_t(k)) % 64);
    current_.emplace(ferry::borrow(all_ + size_, size_).write());
  }
  ~fenced_page() {
    current_.reset();
    munmap(all_, 3 * size_);
  }
  fenced_page(const fenced_page&) = delete;
  fenced_page& operator=(const fenced_page&) = delete;

  template <class T>
  T* begin() const {
    return reinterpret_cast<T*>(all_ + size_);
  }
  template <class T>
  T* end() const {
    return reinterpret_cast<T*>(all_ + 2 * size_);
  }
  void forbid_writes() {
    current_.reset();
    mprotect(all_ + size_, size_, PROT_READ);
  }

private:
  std::size_t size_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  char* all_ = static_cast<char*>(mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::optional<ferry::host_guard<char>> current_;
};

TEST(masked_lanes, guarded_division) {
  const auto in = noise<int>(1, items);
  for (const bool checked : {true, false}) {
    const ferry::scoped_options scope({.checked = checked});
    check_vectorized([=](index_t i) {
      const int divisor = in[i] % 4 - 1, top = i % 2 ? INT_MIN : in[i];
      const index_t wide = divisor != 0 ? (i << 40) % divisor : 7;
      return wide + (divisor > 0 || (divisor < 0 && top != INT_MIN) ? top / divisor : 0);
    });
  }
}

TEST(masked_lanes, uniform_division_and_load_that_no_lane_reaches) {
  const auto in = noise<int>(1, items);
  const int zero = in[0] / 1000;
  const int* null = zero ? &in[0] : nullptr;
  for (const bool checked : {true, false}) {
    const ferry::scoped_options scope({.checked = checked});
    check_vectorized([=](index_t i) { return in[i] < 0 ? 100 / zero + *null + in[zero - 5] : in[i]; });
  }
}

TEST(masked_lanes, lanes_past_the_last_item_do_not_divide) {
  const ferry::scoped_options scope({.checked = false});
  check_vectorized([](index_t i) { return (index_t(1) << 50) / (items - i); });
}

template <class T>
void check_loads_at_the_fence() {
  const fenced_page page;
  for (const index_t n : {1, 5, 37, 200}) {
    const T *first = page.begin<T>(), *tail = page.end<T>() - n;
    check_vectorized([=](index_t i) { return i < n ? T(tail[i] + first[n - 1 - i]) : T(1); });
    check_values(ferry::shape(n), [=](index_t i) { return T(tail[i] + first[n - 1 - i]); });
  }
}

TEST(masked_lanes, loads_at_the_end_of_a_page) {
  check_loads_at_the_fence<std::uint8_t>();
  check_loads_at_the_fence<int>();
  check_loads_at_the_fence<double>();
}

TEST(masked_lanes, strided_loads_do_not_read_the_last_gap) {
  const fenced_page page;
  for (const index_t n : {1, 16, 64, 128, 131}) {
    const int* words = page.end<int>() - (3 * n - 2);
    const char* bytes = page.end<char>() - (2 * n - 1);
    check_values(ferry::shape(n), [=](index_t i) { return words[3 * i] + bytes[2 * i]; });
  }
}

TEST(masked_lanes, narrow_gathers_at_the_end_of_a_page) {
  const fenced_page page;
  const char* bytes = page.end<char>() - 7;
  const short* shorts = page.begin<short>();
  check_vectorized([=](index_t i) {
    const unsigned at = hash(i) % 14;
    return at < 7 ? bytes[at] : shorts[at - 7];
  });
}

TEST(masked_lanes, a_loop_that_stops_at_a_terminator) {
  const fenced_page page;
  char* text = page.end<char>() - items;
  text[items - 1] = 0;
  check_vectorized([=](index_t i) {
    int length = 0;
    while (text[i + length]) ++length;
    return length;
  });
}

TEST(masked_lanes, stores_at_the_end_of_a_page) {
  const fenced_page page;
  const index_t n = 37;
  short* tail = page.end<short>() - n;
  ferry::for_each(items, [=](index_t i) {
    if (i < n) tail[i] = short(i);
  });
  for (index_t i = 0; i < n; ++i) EXPECT_EQ(tail[i], i);
}

TEST(masked_lanes, a_skipped_store_does_not_rewrite_the_old_value) {
  has_exits_on_gpus();
  fenced_page page;
  page.forbid_writes();
  char* bytes = page.begin<char>();
  int* words = page.begin<int>();
  check_values(ferry::shape(500), [=](index_t i) {
    if (bytes[i] > 100) bytes[i] = 0;
    if (words[i] < 0) words[2 * i] = 0;
    return bytes[i];
  });
}

} // namespace
