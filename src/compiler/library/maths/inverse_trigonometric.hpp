/// asin, acos, atan and atan2. Each reduces its result to a multiple of pi / 4 plus a short odd series.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"
#include "compiler/library/maths/constants.hpp"

namespace ferry::maths {

/// (asin(s) - s) / s^3 for z = s^2 <= 1/4. Relative error in asin(s): 2^-27.6 (float), 2^-55.8 (double).
template <class T>
FERRY_MATHS_INLINE T asin_series(T z) {
  if constexpr (is_float<T>) {
    return polynomial(z, 0.16666752F, 0.074953094F, 0.04546922F, 0.024184061F, 0.04216008F);
  } else {
    return polynomial(z, 0.1666666666666541, 0.07500000000336507, 0.0446428568287239, 0.030381959121341,
                      0.022371758413198096, 0.017359699421742585, 0.013885287337603719, 0.01216887502026929,
                      0.006529419750056816, 0.019524332737547275, -0.016218103703990353, 0.03190806567356682);
  }
}

/// (atan(s) - s) / s^3 for z = s^2 <= 1/4. Relative error in atan(s): 2^-27.4 (float), 2^-57.7 (double).
template <class T>
FERRY_MATHS_INLINE T atan_series(T z) {
  if constexpr (is_float<T>) {
    return polynomial(z, -0.33333233F, 0.19994164F, -0.14174113F, 0.10155128F, -0.051235985F);
  } else {
    return polynomial(z, -0.3333333333333298, 0.19999999999903106, -0.14285714276384678, 0.11111110659542656,
                      -0.09090896241523337, 0.07692073851580991, -0.06663809909414847, 0.05858293674445429,
                      -0.05121980860272214, 0.04186430560380109, -0.027433713593497683, 0.01011595094080455);
  }
}

/// octants * pi / 4 + s * (1 + excess), for 0 to 4 octants.
template <class T>
FERRY_MATHS_INLINE T add_octants(T octants, T s, T excess) {
  return (octants * short_quarter_pi<T>.high + s) + (s * excess + octants * short_quarter_pi<T>.low);
}

/// The angle s * (1 + excess). It is acos(|x|) if `complement` is set, and otherwise asin(|x|).
template <class T>
struct alignas(unpacked) reduced_arc {
  bool complement;
  T s;
  T excess;
};

/// Above 1/2, this uses acos(a) = 2 asin(sqrt((1 - a) / 2)).
template <class T>
FERRY_MATHS_INLINE reduced_arc<T> reduce_arc(T x) {
  const T a = magnitude(x);
  const bool complement = a > T(0.5);
  const T z = complement ? T(0.5) - T(0.5) * a : a * a;
  const T chord = 2 * square_root(z);
  return {complement, complement ? chord : a, z * asin_series(z)};
}

template <class T>
FERRY_MATHS_INLINE T asin(T x) {
  const auto [complement, s, excess] = reduce_arc(x);
  return with_sign_of(add_octants<T>(complement ? 2 : 0, complement ? -s : s, excess), x);
}

template <class T>
FERRY_MATHS_INLINE T acos(T x) {
  const auto [complement, s, excess] = reduce_arc(x);
  const T end = x < 0 ? 4 : 0;
  return add_octants<T>(complement ? end : 2, with_sign_of(s, complement ? x : -x), excess);
}

/// The angle octants * pi / 4 + atan(s), with |s| <= 1/2.
template <class T>
struct alignas(unpacked) reduced_slope {
  T octants;
  T s;
};

/// Reduces the angle of the point (x, y) of the first quadrant, where x + y must not overflow.
template <class T>
FERRY_MATHS_INLINE reduced_slope<T> reduce_slope(T y, T x) {
  const bool flat = 2 * y <= x;
  const bool steep = 2 * x < y;
  const T rise = steep ? -x : y - x;
  const T run = steep ? y : y + x;
  const T octants = steep ? 2 : 1;
  return {flat ? 0 : octants, (flat ? y : rise) / (flat ? x : run)};
}

template <class T>
FERRY_MATHS_INLINE T angle_of(reduced_slope<T> slope) {
  const T z = slope.s * slope.s;
  return add_octants(slope.octants, slope.s, z * atan_series(z));
}

template <class T>
FERRY_MATHS_INLINE T atan(T x) {
  return with_sign_of(angle_of(reduce_slope(magnitude(x), T(1))), x);
}

template <class T>
FERRY_MATHS_INLINE T atan2(T y, T x) {
  const T a = magnitude(y);
  const T b = magnitude(x);
  const T factor = a + b > std::numeric_limits<T>::max() / 4 ? T(0.25) : 1;
  const reduced_slope<T> slope = reduce_slope(a * factor, b * factor);
  // Two zeros lie on the axis and two infinities on the diagonal, though their quotient is NaN.
  const T diagonal = a == 0 ? 0 : 1;
  const T octants = a == b ? diagonal : slope.octants;
  const T s = a == b ? 0 : slope.s;
  const bool left = sign_bit(x) != 0;
  return with_sign_of(angle_of<T>({left ? 4 - octants : octants, left ? -s : s}), y);
}

} // namespace ferry::maths
