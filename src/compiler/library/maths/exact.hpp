/// fmod, ldexp, nextafter and fdim, whose results are exact or correctly rounded.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"
#include "compiler/library/maths/libm.hpp"

namespace ferry::maths {

template <class T>
FERRY_MATHS_INLINE T fmod(T x, T y) {
  const T a = magnitude(x);
  const T b = magnitude(y);
  const T quotient = a / b;
  // The nearest integer is the true quotient or one more, and either leaves an exact residual.
  const T rest = residual(a, nearest_integer(quotient).value, b);
  const T usual = with_sign_of(rest < 0 ? rest + b : rest, x);
  const bool in_range = quotient < first_whole<T> / 2 && a + b < std::numeric_limits<T>::max() / 4;
  if (!in_range) [[unlikely]] {
    return libm::fmod(x, y);
  }
  return usual;
}

template <class T>
FERRY_MATHS_INLINE T ldexp(T x, int n) {
  const auto [mantissa, e] = decompose(magnitude(x));
  const T total = clamp(e + static_cast<T>(n), T(exponent_bias<T> + 2 * fraction_width<T>));
  const T result = with_sign_of(scale(mantissa, nearest_integer(total).pattern), x);
  return is_positive_finite(magnitude(x)) ? result : x;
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
