// Aligned host memory, and input data that is the same in every contestant.
#pragma once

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

/// `n` values of `make(u)`, with `u` uniform in [0, 1).
template <class T, class F>
buffer<T> random_buffer(std::size_t n, std::uint64_t seed, F make) {
  buffer<T> values(n);
  for (std::size_t i = 0; i < n; ++i) {
    std::uint64_t bits = ((seed << 40) + i) * 0x9e3779b97f4a7c15; // SplitMix64
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    values[i] = static_cast<T>(make(static_cast<float>(static_cast<int>(bits >> 40)) * 0x1p-24f));
  }
  return values;
}

template <class T = float>
buffer<T> random_reals(std::size_t n, std::uint64_t seed, T low, T high) {
  return random_buffer<T>(n, seed, [=](float u) { return low + u * (high - low); });
}

/// Whole numbers from `low` to `high` inclusive. As floats, small ones add up exactly in any order.
template <class T = float>
buffer<T> random_integers(std::size_t n, std::uint64_t seed, int low, int high) {
  return random_buffer<T>(n, seed, [=](double u) { return low + static_cast<int>(u * (high - low + 1)); });
}

} // namespace bench
