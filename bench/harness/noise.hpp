// Input data as a function of position. It is the same in every contestant, a device can make it for itself,
// and a check can look at a part without making the rest.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define BENCH_HOST_DEVICE __host__ __device__
#else
#define BENCH_HOST_DEVICE
#endif

namespace bench {

/// 24 random bits, by SplitMix64.
BENCH_HOST_DEVICE inline int random_bits(std::uint64_t seed, std::uint64_t i) {
  std::uint64_t bits = ((seed << 40) + i) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<int>(bits >> 40);
}

/// Uniform in [0, 1).
BENCH_HOST_DEVICE inline float random_fraction(std::uint64_t seed, std::uint64_t i) {
  return static_cast<float>(random_bits(seed, i)) * 0x1p-24f;
}

/// From `low` to `high` inclusive. As floats, small ones add up exactly in any order.
BENCH_HOST_DEVICE inline int random_integer(std::uint64_t seed, std::uint64_t i, int low, int high) {
  return low + static_cast<int>(random_bits(seed, i) * (std::int64_t{high} - low + 1) >> 24);
}

/// `size` values from `low` to `high`.
struct noise {
  int size, seed;
  float low, high;
  bool whole;

  static noise reals(int size, int seed, float low, float high) { return {size, seed, low, high, false}; }
  static noise integers(int size, int seed, float low, float high) { return {size, seed, low, high, true}; }

  BENCH_HOST_DEVICE float operator[](std::int64_t i) const {
    return whole ? static_cast<float>(random_integer(seed, i, static_cast<int>(low), static_cast<int>(high)))
                 : low + random_fraction(seed, i) * (high - low);
  }

  template <class T>
  void write(T* out, int first, int count) const {
    for (int k = 0; k < count; ++k) out[k] = static_cast<T>((*this)[first + k]);
  }
};

} // namespace bench
