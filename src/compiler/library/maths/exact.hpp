/// The functions that take a number apart or step it, whose results are exact or correctly rounded.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"

#include <cmath> // for the host's FP_ILOGB0 and FP_ILOGBNAN

namespace ferry::maths {

template <class T>
FERRY_MATHS_INLINE T frexp(T x, int* exponent) {
  const auto [mantissa, e] = decompose(magnitude(x));
  const bool ordinary = is_positive_finite(magnitude(x));
  *exponent = ordinary ? static_cast<int>(mantissa < 1 ? e : e + 1) : 0;
  return ordinary ? with_sign_of(mantissa < 1 ? mantissa : mantissa / 2, x) : x;
}

template <class T>
FERRY_MATHS_INLINE int ilogb(T x) {
  int exponent = 0;
  frexp(x, &exponent);
  const int unbounded = __builtin_isnan(x) ? FP_ILOGBNAN : std::numeric_limits<int>::max();
  const int bounded = x == 0 ? FP_ILOGB0 : exponent - 1;
  return is_finite(x) ? bounded : unbounded;
}

template <class T>
FERRY_MATHS_INLINE T logb(T x) {
  const T bounded = x == 0 ? -infinity<T> : static_cast<T>(ilogb(x));
  return is_finite(x) ? bounded : magnitude(x);
}

template <class T>
FERRY_MATHS_INLINE T modf(T x, T* whole) {
  const T truncated = __builtin_elementwise_trunc(x);
  *whole = truncated;
  return with_sign_of(x == truncated ? 0 : x - truncated, x);
}

template <class T>
FERRY_MATHS_INLINE T ldexp(T x, int n) {
  const auto [mantissa, e] = decompose(magnitude(x));
  const T total = clamp(e + static_cast<T>(n), T(exponent_bias<T> + 2 * fraction_width<T>));
  const T result = with_sign_of(scale(mantissa, nearest_integer(total).pattern), x);
  return is_positive_finite(magnitude(x)) ? result : x;
}

template <class T>
FERRY_MATHS_INLINE T scalbln(T x, long n) {
  constexpr long cap = 1 << 16;
  return ldexp(x, static_cast<int>(clamp(n, cap)));
}

template <class T>
FERRY_MATHS_INLINE T nextafter(T x, T y) {
  const bool outward = (x < y) == (x > 0);
  const T neighbour = from_bits<T>(outward ? to_bits(x) + 1 : to_bits(x) - 1);
  const T moved = x == 0 ? with_sign_of(std::numeric_limits<T>::denorm_min(), y) : neighbour;
  const T result = x == y ? y : moved;
  return __builtin_isunordered(x, y) ? not_a_number<T> : result;
}

template <class T>
FERRY_MATHS_INLINE T fdim(T x, T y) {
  return x <= y ? 0 : x - y;
}

} // namespace ferry::maths
