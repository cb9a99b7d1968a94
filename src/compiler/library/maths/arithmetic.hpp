/// What every routine is built from: bit access, polynomials, and sums and products that keep their error.
///
/// The routines are scalar code that is meant to be widened. They use selects in place of branches, no
/// tables, and no conversions between double and 64-bit integers, which AVX2 lacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

/// Whether the device fuses a multiply and an add. The JIT folds this to a constant.
extern "C" [[gnu::const]] bool ferry_has_fma();

/// Whether it multiplies by a power of two in one instruction. Results do not depend on this.
extern "C" [[gnu::const]] bool ferry_has_ldexp();

#define FERRY_MATHS_INLINE [[gnu::always_inline]] inline

/// A path for rare arguments, which is called lane by lane and so does not swell vector code. To run on a
/// GPU, it takes and returns plain numbers, and touches no memory.
#define FERRY_MATHS_RARE [[gnu::noinline]]

namespace ferry::maths {

/// Every struct here has this alignment, which makes it too large to pass in registers. The host's ABI would
/// otherwise pack its fields into vectors or wide integers, and those outlive inlining.
constexpr std::size_t unpacked = 32;

template <class T>
constexpr bool is_float = std::is_same_v<T, float>;
template <class T>
using bits = std::conditional_t<is_float<T>, std::uint32_t, std::uint64_t>;

template <class T>
consteval T by_type(float for_float, double for_double) {
  return is_float<T> ? static_cast<T>(for_float) : static_cast<T>(for_double);
}

template <class T>
constexpr bits<T> fraction_width = std::numeric_limits<T>::digits - 1;
template <class T>
constexpr bits<T> exponent_bias = std::numeric_limits<T>::max_exponent - 1;
template <class T>
constexpr bits<T> sign_width = sizeof(T) * 8 - 1;
template <class T>
constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

/// The least value whose ULP is 1.
template <class T>
constexpr T first_whole = 1 / std::numeric_limits<T>::epsilon();

/// Adding this rounds a small value to an integer, and leaves that integer in the low bits of the sum.
template <class T>
constexpr T shifter = T(1.5) * first_whole<T>;

template <class T>
FERRY_MATHS_INLINE bits<T> to_bits(T x) {
  return __builtin_bit_cast(bits<T>, x);
}

template <class T>
FERRY_MATHS_INLINE T from_bits(bits<T> b) {
  return __builtin_bit_cast(T, b);
}

template <class T>
FERRY_MATHS_INLINE T magnitude(T x) {
  return __builtin_elementwise_abs(x);
}

template <class T>
FERRY_MATHS_INLINE T with_sign_of(T x, T sign) {
  return __builtin_elementwise_copysign(x, sign);
}

template <class T>
FERRY_MATHS_INLINE T square_root(T x) {
  return __builtin_elementwise_sqrt(x);
}

template <class T>
FERRY_MATHS_INLINE bits<T> sign_bit(T x) {
  return to_bits(x) >> sign_width<T>;
}

/// Negates x if the lowest bit of `count` is set.
template <class T>
FERRY_MATHS_INLINE T negate_if_odd(T x, bits<T> count) {
  return from_bits<T>(to_bits(x) ^ (count << sign_width<T>));
}

/// Caps x. Unlike fmin, it keeps a NaN.
template <class T>
FERRY_MATHS_INLINE T at_most(T x, T limit) {
  return x > limit ? limit : x;
}

/// Brings x into [-limit, limit], and keeps a NaN.
template <class T>
FERRY_MATHS_INLINE T clamp(T x, T limit) {
  return at_most(x < -limit ? -limit : x, limit);
}

template <class T>
FERRY_MATHS_INLINE bool is_finite(T x) {
  return magnitude(x) < infinity<T>;
}

template <class T>
FERRY_MATHS_INLINE bool is_positive_finite(T x) {
  return x > 0 && x < infinity<T>;
}

/// Evaluates a polynomial, given from its constant term up. A long one takes its high terms in pairs, which
/// halves the chain of dependent operations.
template <class T, class... Rest>
FERRY_MATHS_INLINE T polynomial(T x, T first, Rest... rest);

template <class T, class... Rest>
FERRY_MATHS_INLINE T polynomial_by_pairs(T x, T first, T second, Rest... rest) {
  const T pair = second * x + first;
  if constexpr (sizeof...(rest) == 0) {
    return pair;
  } else if constexpr (sizeof...(rest) == 1) {
    return (rest, ...) * (x * x) + pair;
  } else {
    return polynomial_by_pairs(x, rest...) * (x * x) + pair;
  }
}

template <class T, class... Rest>
FERRY_MATHS_INLINE T polynomial(T x, T first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else if constexpr (sizeof...(rest) < 9) {
    return polynomial(x, rest...) * x + first;
  } else {
    return polynomial_by_pairs(x, rest...) * x + first;
  }
}

/// An integer, held both as a floating-point value and in two's complement.
template <class T>
struct alignas(unpacked) integer {
  T value;
  bits<T> pattern;
};

/// Rounds x * factor, which must be below first_whole / 2 in magnitude. A NaN gives an arbitrary pattern.
template <class T>
FERRY_MATHS_INLINE integer<T> nearest_integer(T x, T factor = 1) {
  const T shifted = x * factor + shifter<T>;
  return {shifted - shifter<T>, to_bits(shifted) - to_bits(shifter<T>)};
}

/// 2^n, for the exponent n of a normal number.
template <class T>
FERRY_MATHS_INLINE T power_of_two(bits<T> n) {
  return from_bits<T>((n + exponent_bias<T>) << fraction_width<T>);
}

/// x * 2^n, for x near 1 and |n| <= 2 * (bias - 1). Only the second of the two steps rounds, so the result
/// overflows and underflows as IEEE says.
template <class T>
FERRY_MATHS_INLINE T scale(T x, bits<T> n) {
  if (ferry_has_ldexp()) return __builtin_elementwise_ldexp(x, static_cast<int>(n));
  const bits<T> biased_twice = n + 2 * exponent_bias<T>;
  const bits<T> half = (biased_twice >> 1U) << fraction_width<T>;
  return x * from_bits<T>(half) * from_bits<T>((biased_twice << fraction_width<T>)-half);
}

/// The value mantissa * 2^exponent. The exponent is an integer.
template <class T>
struct alignas(unpacked) decomposed {
  T mantissa;
  T exponent;
};

/// Splits a positive normal number so that the mantissa lies in [sqrt(1/2), sqrt(2)).
template <class T>
FERRY_MATHS_INLINE decomposed<T> decompose_normal(T x) {
  const bits<T> least = to_bits(by_type<T>(0x1.6a09e6p-1F, 0x1.6a09e667f3bcdp-1));
  const bits<T> moved = to_bits(x) + (to_bits(T(1)) - least);
  const bits<T> fraction = moved & ((bits<T>{1} << fraction_width<T>)-1);
  const T shifted_exponent = from_bits<T>(to_bits(shifter<T>) | (moved >> fraction_width<T>));
  return {from_bits<T>(least + fraction), shifted_exponent - (shifter<T> + T(exponent_bias<T>))};
}

/// As decompose_normal, for subnormal numbers too.
template <class T>
FERRY_MATHS_INLINE decomposed<T> decompose(T x) {
  const bool subnormal = x < std::numeric_limits<T>::min();
  const auto [mantissa, exponent] = decompose_normal(subnormal ? x * first_whole<T> : x);
  return {mantissa, subnormal ? exponent - T(fraction_width<T>) : exponent};
}

/// The value significand * 2^exponent, for the rare paths that work in integers.
struct alignas(unpacked) scaled_integer {
  std::uint64_t significand;
  int exponent;
};

/// For a finite a whose sign bit is clear.
template <class T>
FERRY_MATHS_INLINE scaled_integer integer_form(T a) {
  const bits<T> field = to_bits(a) >> fraction_width<T>;
  const bits<T> biased = field == 0 ? 1 : field;
  return {to_bits(a) - ((biased - 1) << fraction_width<T>),
          static_cast<int>(biased) - static_cast<int>(exponent_bias<T> + fraction_width<T>)};
}

/// The unevaluated sum high + low, which has up to twice the precision of T.
template <class T>
struct alignas(unpacked) twofold {
  T high;
  T low;
};

/// a + b with its rounding error, which is exact if a is zero or |a| >= |b|.
template <class T>
FERRY_MATHS_INLINE twofold<T> ordered_sum(T a, T b) {
  const T sum = a + b;
  return {sum, (a - sum) + b};
}

/// a + b with its rounding error, whichever is the greater.
template <class T>
FERRY_MATHS_INLINE twofold<T> exact_sum(T a, T b) {
  const T sum = a + b;
  const T from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

/// Splits x into halves that are short enough for their products to be exact.
template <class T>
FERRY_MATHS_INLINE twofold<T> halves(T x) {
  constexpr bits<T> unit = bits<T>{1} << (fraction_width<T> / 2 + 1);
  const T high = from_bits<T>((to_bits(x) + unit / 2) & ~(unit - 1));
  return {high, x - high};
}

/// a * b with its rounding error, which is exact unless something overflows or underflows.
template <class T>
FERRY_MATHS_INLINE twofold<T> exact_product(T a, T b) {
  const T product = a * b;
  if (ferry_has_fma()) {
    return {product, __builtin_elementwise_fma(a, b, -product)};
  }
  const twofold<T> u = halves(a);
  const twofold<T> v = halves(b);
  return {product, u.high * v.high - product + u.high * v.low + u.low * v.high + u.low * v.low};
}

/// c - a * b, without rounding the product first.
template <class T>
FERRY_MATHS_INLINE T residual(T c, T a, T b) {
  if (ferry_has_fma()) {
    return __builtin_elementwise_fma(-a, b, c);
  }
  const twofold<T> product = exact_product(a, b);
  return (c - product.high) - product.low;
}

template <class T>
FERRY_MATHS_INLINE twofold<T> multiply(twofold<T> a, T b) {
  const twofold<T> product = exact_product(a.high, b);
  return {product.high, a.low * b + product.low};
}

template <class T>
FERRY_MATHS_INLINE twofold<T> multiply(twofold<T> a, twofold<T> b) {
  const twofold<T> product = multiply(a, b.high);
  return {product.high, a.high * b.low + product.low};
}

} // namespace ferry::maths
