// Random numbers for kernels. Each depends only on its index, so items need no shared state.
#pragma once

#include <ferry/shape.hpp>

#include <cmath>
#include <cstdint>
#include <numbers>

namespace example {

/// Uniform in (0, 1). Each `stream` is an independent sequence.
inline float uniform(ferry::index_t index, int stream) {
  std::uint64_t bits = ((std::uint64_t(stream) << 40) + index + 1) * 0x9e3779b97f4a7c15; // SplitMix64
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return (static_cast<int>(bits >> 41) + 0.5f) * 0x1p-23f;
}

inline float random_angle(ferry::index_t index, int stream) {
  return 2 * std::numbers::pi_v<float> * uniform(index, stream);
}

/// Normal, with mean 0 and variance 1. Uses `stream` and the next one.
inline float normal(ferry::index_t index, int stream) {
  return std::sqrt(-2 * std::log(uniform(index, stream))) * std::cos(random_angle(index, stream + 1));
}

} // namespace example
