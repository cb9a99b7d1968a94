#pragma once

#include <algorithm>
#include <cstdint>

namespace example {

struct rgb {
  std::uint8_t r, g, b;
};

/// The nearest byte.
inline std::uint8_t to_byte(float value) {
  return static_cast<std::uint8_t>(std::clamp(value + 0.5f, 0.f, 255.f));
}

/// From black at 0 through blue, orange and yellow to white at 1.
inline rgb glow(float t) {
  static constexpr float stops[][3] = {{2, 3, 16},    {24, 28, 110},  {120, 40, 150},
                                       {230, 85, 70}, {255, 190, 50}, {255, 255, 240}};
  const float position = std::clamp(t, 0.f, 1.f) * 5;
  const int i = std::min(static_cast<int>(position), 4);
  const auto mix = [&](int c) {
    return to_byte(stops[i][c] + (position - i) * (stops[i + 1][c] - stops[i][c]));
  };
  return {mix(0), mix(1), mix(2)};
}

} // namespace example
