/// exp, log, sqrt, pow and the circular and hyperbolic functions of x + iy. Infinities and NaN follow C's
/// Annex G, which asks that a zero part stays zero whatever the other part is.
#pragma once

#include "compiler/library/maths/complex_arithmetic.hpp"
#include "compiler/library/maths/hyperbolic.hpp"
#include "compiler/library/maths/inverse_trigonometric.hpp"
#include "compiler/library/maths/power.hpp"
#include "compiler/library/maths/trigonometric.hpp"

namespace ferry::maths {

/// Exchanging the parts of the argument and of the result turns an odd hyperbolic function into its circular
/// twin, and back.
template <class T>
FERRY_MATHS_INLINE complex<T> exchanged(complex<T> z) {
  return {z.imaginary, z.real};
}

/// factor * e^x * 2^shift for |factor| <= 1, which may be in range although e^x is not.
template <class T>
FERRY_MATHS_INLINE T times_exp(T factor, T x, int shift) {
  // At this bound, the product overflows or rounds to zero.
  const auto [k, exact, correction] = reduce_for_exp(clamp(x, by_type<T>(200, 1500)));
  const T r = exact + correction;
  const bits<T> whole = k + static_cast<bits<T>>(shift);
  const auto third = static_cast<bits<T>>(static_cast<std::int32_t>(whole) / 3);
  const T step = power_of_two<T>(third);
  // The steps come first, since they bring a subnormal factor into range without rounding it.
  return factor * step * step * (((exp_series(r) * r + 1) * r + 1) * power_of_two<T>(whole - 2 * third));
}

/// cos(y) + i sin(y). Beside an infinite x, an unknown angle still leaves the real part infinite.
template <class T>
FERRY_MATHS_INLINE complex<T> phase(T x, T y) {
  const T cosine = cos(y);
  return {magnitude(x) == infinity<T> && !is_finite(y) ? 1 : cosine, sin(y)};
}

template <class T>
FERRY_MATHS_INLINE complex<T> cexp(T x, T y) {
  const auto [cosine, sine] = phase(x, y);
  const bool flat = y == 0 || (x == -infinity<T> && !is_finite(y));
  return {times_exp(cosine, x, 0), flat ? with_sign_of(T(0), y) : times_exp(sine, x, 0)};
}

/// Above this, e^-x is lost beside e^x.
template <class T>
constexpr T one_sided = 20;

/// (even * cosh(x), odd * sinh(x)), for factors of at most 1.
template <class T>
FERRY_MATHS_INLINE complex<T> times_cosh_and_sinh(T even, T odd, T x) {
  const T a = magnitude(x);
  complex<T> z = {even * cosh(x), odd * sinh(x)};
  if (a > one_sided<T>) [[unlikely]] {
    z = {times_exp(even, a, -1), times_exp(negate_if_odd(odd, sign_bit(x)), a, -1)};
  }
  const bool vanishes = __builtin_isnan(z.imaginary) && (x == 0 || odd == 0);
  return {even == 0 ? even : z.real, vanishes ? 0 : z.imaginary};
}

template <class T>
FERRY_MATHS_INLINE complex<T> ccosh(T x, T y) {
  const auto [cosine, sine] = phase(x, y);
  return times_cosh_and_sinh(cosine, sine, x);
}

template <class T>
FERRY_MATHS_INLINE complex<T> csinh(T x, T y) {
  const auto [cosine, sine] = phase(x, y);
  return exchanged(times_cosh_and_sinh(sine, cosine, x));
}

/// (sinh(x) cosh(x) + i sin(y) cos(y)) / (sinh(x)^2 + cos(y)^2), in which nothing cancels.
template <class T>
FERRY_MATHS_INLINE complex<T> ctanh(T x, T y) {
  const T cosine = cos(y);
  const T wave = sin(y) * cosine;
  if (magnitude(x) > one_sided<T>) [[unlikely]] {
    const bool unknown = is_finite(x) && !is_finite(y);
    return {unknown ? not_a_number<T> : with_sign_of(T(1), x),
            times_exp(is_finite(x) || is_finite(y) ? wave : 0, -2 * magnitude(x), 2)};
  }
  const T growth = sinh(x);
  const T norm = growth * growth + cosine * cosine;
  return {x == 0 ? x : growth * cosh(x) / norm, y == 0 ? y : wave / norm};
}

template <class T>
FERRY_MATHS_INLINE complex<T> ccos(T x, T y) {
  return ccosh(-y, x);
}

template <class T>
FERRY_MATHS_INLINE complex<T> csin(T x, T y) {
  return exchanged(csinh(y, x));
}

template <class T>
FERRY_MATHS_INLINE complex<T> ctan(T x, T y) {
  return exchanged(ctanh(y, x));
}

/// x^2 + y^2 - 1, which stays accurate near the unit circle.
template <class T>
FERRY_MATHS_INLINE T norm_excess(T x, T y) {
  const twofold<T> p = exact_product(x, x);
  const twofold<T> q = exact_product(y, y);
  const twofold<T> high = exact_sum(p.high, q.high);
  const twofold<T> low = exact_sum(p.low, q.low);
  const twofold<T> middle = exact_sum(high.low, low.high);
  return ((high.high - 1) + middle.high) + (middle.low + low.low);
}

/// |x + iy| = length * 4^exponent, where the length is neither subnormal nor near overflow.
template <class T>
struct alignas(unpacked) scaled_modulus {
  T length;
  T exponent;
  T factor; ///< 4^-exponent
};

template <class T>
FERRY_MATHS_INLINE scaled_modulus<T> modulus(T x, T y) {
  const T size = magnitude(x) + magnitude(y);
  const T up = size < T(0x1p-64) ? -32 : 0;
  const T exponent = size > T(0x1p64) ? 32 : up;
  const T factor = power_of_two<T>(nearest_integer(exponent, T(-2)).pattern);
  return {hypot(x * factor, y * factor), exponent, factor};
}

/// ln(|x + iy| * 2^shift), away from the unit circle.
template <class T>
FERRY_MATHS_INLINE T log_modulus(T x, T y, T shift) {
  const scaled_modulus<T> m = modulus(x, y);
  return shifted_log(m.length, 2 * m.exponent + shift);
}

template <class T>
FERRY_MATHS_INLINE complex<T> clog(T x, T y) {
  const T norm = x * x + y * y;
  const T real = norm > T(0.25) && norm < 16 ? log1p(norm_excess(x, y)) / 2 : log_modulus(x, y, T(0));
  return {real, atan2(y, x)};
}

template <class T>
FERRY_MATHS_INLINE complex<T> csqrt(T x, T y) {
  const auto [length, exponent, factor] = modulus(x, y);
  const T large =
      square_root((magnitude(x) * factor + length) / 2) * power_of_two<T>(nearest_integer(exponent).pattern);
  const T small = y == 0 && large == 0 ? 0 : magnitude(y) / (2 * large);
  if (magnitude(y) == infinity<T>) return {infinity<T>, y};
  return {x < 0 ? small : large, with_sign_of(x < 0 ? large : small, y)};
}

/// e^(w ln z), as in glibc, so the error grows with |w ln z|.
template <class T>
FERRY_MATHS_INLINE complex<T> cpow(T x, T y, T u, T v) {
  const auto [size, angle] = clog(x, y);
  complex<T> exponent = plain_product(u, v, size, angle);
  if (is_all_nan(exponent)) [[unlikely]] {
    exponent = out_of_line<recovered_product<T>>(u, v, size, angle);
  }
  return cexp(exponent.real, exponent.imaginary);
}

template <class T>
FERRY_MATHS_INLINE complex<T> cproj(T x, T y) {
  const bool infinite = is_infinite(x, y);
  return {infinite ? infinity<T> : x, infinite ? with_sign_of(T(0), y) : y};
}

} // namespace ferry::maths
