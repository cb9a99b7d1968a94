// Arithmetic that the C++ contestants share.
#pragma once

#include "harness/noise.hpp"

#include <cmath>

namespace bench {

BENCH_HOST_DEVICE inline int escape_time(float cx, float cy, int limit) {
  float x = 0, y = 0;
  int k = 0;
  for (; k < limit && x * x + y * y < 4; ++k) {
    const float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  return k;
}

/// Abramowitz and Stegun's polynomial, since ISPC has no erf.
BENCH_HOST_DEVICE inline float normal_cdf(float d) {
  const float k = 1 / (1 + 0.2316419f * std::fabs(d));
  const float series =
      k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  const float tail = 0.39894228f * std::exp(-0.5f * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

BENCH_HOST_DEVICE inline float call_price(float spot, float strike, float years, float rate,
                                          float volatility) {
  const float spread = volatility * std::sqrt(years);
  const float d1 = (std::log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
  return spot * normal_cdf(d1) - strike * std::exp(-rate * years) * normal_cdf(d1 - spread);
}

} // namespace bench
