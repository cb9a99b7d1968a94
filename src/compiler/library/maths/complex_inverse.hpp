/// The inverse circular and hyperbolic functions of x + iy. The formulas are Kahan's, in which nothing
/// cancels and a signed zero picks its side of a branch cut.
#pragma once

#include "compiler/library/maths/complex_functions.hpp"

namespace ferry::maths {

/// Whether 1 is lost beside the square of x + iy.
template <class T>
FERRY_MATHS_INLINE bool is_far(T x, T y) {
  return magnitude(x) > asymptote_start<T> || magnitude(y) > asymptote_start<T>;
}

/// asin(z) = atan2(x, leg) + i height, and acos(z) = atan2(leg, x) - i height.
template <class T>
struct alignas(unpacked) complex_arc {
  T leg; ///< the real part of sqrt(1 - z^2)
  T height;
};

template <class T>
FERRY_MATHS_INLINE complex_arc<T> arc_of(T x, T y) {
  if (is_far(x, y)) [[unlikely]] {
    return {x == 0 ? 1 : magnitude(y), with_sign_of(log_modulus(x, y, T(1)), y)};
  }
  const complex<T> p = csqrt(1 - x, -y);
  const complex<T> q = csqrt(1 + x, y);
  return {x == 0 ? 1 : p.real * q.real - p.imaginary * q.imaginary,
          asinh(p.real * q.imaginary - p.imaginary * q.real)};
}

template <class T>
FERRY_MATHS_INLINE complex<T> casin(T x, T y) {
  const auto [leg, height] = arc_of(x, y);
  return {atan2(x, leg), height};
}

template <class T>
FERRY_MATHS_INLINE complex<T> cacos(T x, T y) {
  const auto [leg, height] = arc_of(x, y);
  return {atan2(leg, x), -height};
}

template <class T>
FERRY_MATHS_INLINE complex<T> casinh(T x, T y) {
  return exchanged(casin(y, x));
}

template <class T>
FERRY_MATHS_INLINE complex<T> cacosh(T x, T y) {
  const auto [angle, height] = cacos(x, y);
  return {magnitude(height), with_sign_of(angle, y)};
}

template <class T>
FERRY_MATHS_INLINE complex<T> catanh(T x, T y) {
  if (is_far(x, y)) [[unlikely]] {
    // 1 / z, and a quarter turn.
    const scaled_modulus<T> m = modulus(x, y);
    const T real = is_infinite(x, y) ? 0 : x / m.length * m.factor / m.length * m.factor;
    const bool known = is_finite(x) || is_infinite(x, y);
    return {with_sign_of(real, x),
            known && !__builtin_isnan(y) ? with_sign_of(half_pi<T>.high, y) : not_a_number<T>};
  }
  const T a = magnitude(x);
  // At the poles, y^2 may underflow.
  const bool at_pole = a == 1 && magnitude(y) < std::numeric_limits<T>::epsilon();
  const T real =
      at_pole ? shifted_log(magnitude(y), T(-1)) / -2 : log1p(4 * a / ((1 - a) * (1 - a) + y * y)) / 4;
  return {x == 0 ? x : with_sign_of(real, x), atan2(2 * y, 0 - norm_excess(x, y)) / 2};
}

template <class T>
FERRY_MATHS_INLINE complex<T> catan(T x, T y) {
  return exchanged(catanh(y, x));
}

} // namespace ferry::maths
