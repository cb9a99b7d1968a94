/// fmod, remainder and remquo, whose results are exact.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"

namespace ferry::maths {

/// fmod of any two magnitudes, by long division.
template <class T>
FERRY_MATHS_RARE T long_fmod(T a, T b) {
  if (!(a < infinity<T> && b > 0)) return not_a_number<T>;
  if (a < b) return a;
  constexpr int step = 64 - std::numeric_limits<T>::digits;
  const auto [dividend, from] = integer_form(a);
  const auto [divisor, to] = integer_form(b);
  std::uint64_t rest = dividend;
  int left = from - to;
#pragma nounroll
  do {
    rest = (rest << (left < step ? left : step)) % divisor;
    left -= step;
  } while (left > 0);
  // Both operands of the quotient are exact, and it is b's power of two.
  return static_cast<T>(rest) * (b / static_cast<T>(divisor));
}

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
    return with_sign_of(long_fmod(a, b), x);
  }
  return usual;
}

/// Stores the quotient's sign and its last three bits, as C asks.
template <class T>
FERRY_MATHS_INLINE T remquo(T x, T y, int* quotient) {
  const T b = magnitude(y);
  T rest = fmod(magnitude(x), 8 * b);
  int count = 0;
#pragma unroll
  for (int bit = 4; bit > 0; bit /= 2) {
    const T part = static_cast<T>(bit) * b;
    count += rest >= part ? bit : 0;
    rest -= rest >= part ? part : 0;
  }
  const bool up = (rest + rest > b) | ((rest + rest == b) & (count % 2 != 0));
  count += up ? 1 : 0;
  *quotient = sign_bit(x) == sign_bit(y) ? count : -count;
  return negate_if_odd(up ? rest - b : rest, sign_bit(x));
}

template <class T>
FERRY_MATHS_INLINE T remainder(T x, T y) {
  int unused = 0;
  return remquo(x, y, &unused);
}

} // namespace ferry::maths
