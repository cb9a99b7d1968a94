// Aligned host memory, and input data that is the same in every contestant.
#pragma once

#include "harness/noise.hpp"

#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

namespace bench {

template <class T>
struct aligned_allocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{64};

  aligned_allocator() = default;
  template <class U>
  aligned_allocator(const aligned_allocator<U>&) {}

  T* allocate(std::size_t n) { return static_cast<T*>(::operator new(n * sizeof(T), alignment)); }
  void deallocate(T* p, std::size_t) { ::operator delete(p, alignment); }
  bool operator==(const aligned_allocator&) const = default;
};

template <class T>
using buffer = std::vector<T, aligned_allocator<T>>;

/// `value(0)` to `value(n - 1)`.
template <class T, class F>
buffer<T> make_buffer(std::size_t n, F value) {
  buffer<T> values(n);
  for (std::size_t i = 0; i < n; ++i) values[i] = static_cast<T>(value(i));
  return values;
}

template <class T = float>
buffer<T> random_reals(std::size_t n, std::uint64_t seed, T low, T high) {
  return make_buffer<T>(n, [=](std::size_t i) { return low + random_fraction(seed, i) * (high - low); });
}

template <class T = float>
buffer<T> random_integers(std::size_t n, std::uint64_t seed, int low, int high) {
  return make_buffer<T>(n, [=](std::size_t i) { return random_integer(seed, i, low, high); });
}

} // namespace bench
