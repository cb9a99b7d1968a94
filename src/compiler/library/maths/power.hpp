/// pow, cbrt and hypot.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"
#include "compiler/library/maths/constants.hpp"
#include "compiler/library/maths/exponential.hpp"

namespace ferry::maths {

/// 2 atanh(s) - 2s, for s^2 <= 0.02944.
FERRY_MATHS_INLINE twofold<float> atanh_excess(twofold<float> s) {
  const float z = s.high * s.high;
  // (2 atanh(s) - 2s) / s^3. Relative error in atanh(s): 2^-30.1.
  const float series = polynomial(z, 0.66666776F, 0.39977592F, 0.29870456F);
  return {s.high * z * series, 2 * z * s.low};
}

/// pow magnifies an error here up to 745 times, so the cubic term needs extra precision too.
FERRY_MATHS_INLINE twofold<double> atanh_excess(twofold<double> s) {
  constexpr twofold<double> two_thirds = {0x1.5555555555555p-1, 0x1.5555555555555p-55};
  const twofold<double> square = exact_product(s.high, s.high);
  const double z = square.high;
  // (2 atanh(s) - 2s - 2s^3 / 3) / s^5. Relative error in atanh(s): 2^-66.2.
  const double series =
      polynomial(z, 0.40000000000002256, 0.28571428570099455, 0.22222222519961984, 0.1818178436269725,
                 0.1538675756653122, 0.13256811724438325, 0.13196388749091856);
  const twofold<double> factor = ordered_sum(two_thirds.high, z * series + two_thirds.low);
  const twofold<double> excess = multiply(multiply(square, s.high), factor);
  return {excess.high, 2 * (z * z + z) * s.low + excess.low};
}

/// ln(x) for a positive finite x, as e * ln(2) + 2 atanh(s) with x = 2^e * (1 + f) and s = f / (2 + f).
template <class T>
FERRY_MATHS_INLINE twofold<T> twofold_log(T x) {
  const auto [mantissa, e] = decompose(x);
  const T f = mantissa - 1;
  const T reciprocal = 1 / (mantissa + 1);
  const T s = f * reciprocal;
  const T s_low = residual(f - 2 * s, s, f) * reciprocal;
  const twofold<T> excess = atanh_excess(twofold<T>{s, s_low});
  const twofold<T> linear = ordered_sum(e * short_ln_2<T>.high, 2 * s);
  const twofold<T> sum = ordered_sum(linear.high, excess.high);
  return {sum.high, sum.low + (e * short_ln_2<T>.low + (linear.low + (2 * s_low + excess.low)))};
}

template <class T>
FERRY_MATHS_INLINE bool is_integer(T x) {
  return __builtin_elementwise_trunc(x) == x;
}

/// x^y for an x that is not positive and finite. `usual` is |x|^y if x is negative and finite.
template <class T>
FERRY_MATHS_INLINE T unusual_pow(T x, T y, T usual) {
  const bool whole = is_integer(y);
  const bool odd = whole && !is_integer(y / 2);
  const T limit = (x == 0) == (y < 0) ? infinity<T> : 0;
  const T real = whole ? usual : not_a_number<T>;
  const T size = is_positive_finite(magnitude(x)) ? real : limit;
  const T result = odd ? with_sign_of(size, x) : size;
  const T checked = __builtin_isunordered(x, y) ? not_a_number<T> : result;
  return y == 0 ? 1 : checked;
}

template <class T>
FERRY_MATHS_INLINE T pow(T x, T y) {
  // These exponents are usually literals, and then the rest of the routine folds away.
  if (y == 2) return x * x;
  if (y == 3) return x * x * x;
  if (y == T(0.5) && x > 0) return square_root(x);
  // At this bound, y is an even integer that takes every |x| but 1 to zero or infinity.
  const T bounded = clamp(y, first_whole<T> * 4096);
  const T usual = twofold_exp(multiply(twofold_log(magnitude(x)), bounded));
  if (!is_positive_finite(x)) [[unlikely]] {
    return unusual_pow(x, bounded, usual);
  }
  return x == 1 ? 1 : usual;
}

/// Triples the number of correct bits in r, an estimate of m^(-1/3).
template <class T>
FERRY_MATHS_INLINE T refine_inverse_cbrt(T r, T m) {
  const T error = 1 - (m * r) * (r * r);
  return (r * error) * (error * (T(2) / 9) + T(1) / 3) + r;
}

template <class T>
FERRY_MATHS_INLINE T cbrt(T x) {
  // |x| = m * 8^k, with m in [0.35, 2.83].
  const auto [mantissa, e] = decompose(magnitude(x));
  const integer<T> k = nearest_integer(e, T(1) / 3);
  const T m = mantissa * power_of_two<T>(nearest_integer(e - 3 * k.value).pattern);
  // m^(-1/3) on that interval. Relative error: 2^-7.1.
  T r = refine_inverse_cbrt(polynomial(m, T(1.894905), T(-1.772997), T(1.237391), T(-0.419558), T(0.053536)),
                            m);
  if constexpr (!is_float<T>) {
    r = refine_inverse_cbrt(r, m);
  }
  // A Newton step on a precise residual makes the roots of perfect cubes exact.
  const T estimate = m * (r * r);
  const twofold<T> square = exact_product(estimate, estimate);
  const T shortfall = residual(m, square.high, estimate) - square.low * estimate;
  const T root = shortfall * (r * r * (T(1) / 3)) + estimate;
  return is_positive_finite(magnitude(x)) ? with_sign_of(root * power_of_two<T>(k.pattern), x) : x;
}

template <class T>
FERRY_MATHS_INLINE T hypot(T x, T y) {
  constexpr T large = by_type<T>(0x1p50F, 0x1p400);
  constexpr T step = large * large;
  // Scaling by a power of two keeps the greater square in range.
  const T size = magnitude(x) + magnitude(y);
  const T up = size < 1 / large ? step : 1;
  const T down = size < 1 / large ? 1 / step : 1;
  const T factor = size > large ? 1 / step : up;
  const T inverse = size > large ? step : down;
  const T a = x * factor;
  const T b = y * factor;
  const T length = square_root(a * a + b * b) * inverse;
  return magnitude(x) == infinity<T> || magnitude(y) == infinity<T> ? infinity<T> : length;
}

} // namespace ferry::maths
