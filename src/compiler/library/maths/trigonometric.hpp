/// sin, cos and tan. All three compute the sine and cosine of one reduced angle, so a kernel that wants
/// several of them for one argument pays for little more than one.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"
#include "compiler/library/maths/constants.hpp"
#include "compiler/library/maths/huge_angle.hpp"

namespace ferry::maths {

/// (sin(r) - r) / r^3 for z = r^2 <= 0.63. Relative error in sin(r): 2^-27.8 (float), 2^-57.7 (double).
template <class T>
FERRY_MATHS_INLINE T sin_series(T z) {
  if constexpr (is_float<T>) {
    return polynomial(z, -0.16666654F, 0.008332106F, -0.00019507778F);
  } else {
    return polynomial(z, -0.16666666666666627, 0.008333333333321046, -0.00019841269828670564,
                      2.7557313286837625e-06, -2.505069339424301e-08, 1.5892981839416167e-10);
  }
}

/// (cos(r) - 1 + z / 2) / z^2 for z = r^2 <= 0.63. Relative error in cos(r): 2^-32.5 (float), 2^-63.6
/// (double).
template <class T>
FERRY_MATHS_INLINE T cos_series(T z) {
  if constexpr (is_float<T>) {
    return polynomial(z, 0.041666646F, -0.0013887297F, 2.4429966e-05F);
  } else {
    return polynomial(z, 0.04166666666666658, -0.0013888888888870968, 2.4801587287525762e-05,
                      -2.755731379077382e-07, 2.087564736794689e-09, -1.1355737146513443e-11);
  }
}

/// Whether x needs more digits of pi than reduce_angle has.
template <class T>
FERRY_MATHS_INLINE bool is_huge_angle(T x) {
  return magnitude(x) > by_type<T>(0x1p17F, 0x1p40);
}

/// The sine and cosine of r, where an angle is quadrant * pi / 2 + r.
template <class T>
struct alignas(unpacked) reduced_angle {
  bits<T> quadrant;
  T sine;
  T cosine;
};

template <class T>
FERRY_MATHS_INLINE reduced_angle<T> sine_and_cosine(split_angle<T> angle) {
  const auto [quadrant, r] = angle;
  const T z = r * r;
  return {quadrant, r * z * sin_series(z) + r, (cos_series(z) * z - T(0.5)) * z + 1};
}

/// Reduces |x|.
template <class T>
FERRY_MATHS_INLINE reduced_angle<T> reduce_angle(T x) {
  const integer<T> k = nearest_integer(magnitude(x), 1 / half_pi<T>.high);
  const T exact = residual(magnitude(x), k.value, half_pi<T>.high);
  const T r = residual(exact, k.value, half_pi<T>.low) - k.value * half_pi_rest<T>;
  return sine_and_cosine<T>({k.pattern, r});
}

/// The sine of an angle plus some quarter turns.
template <class T>
FERRY_MATHS_INLINE T turned_sine(reduced_angle<T> angle, bits<T> quarter_turns) {
  const bits<T> quadrant = angle.quadrant + quarter_turns;
  return negate_if_odd((quadrant & 1U) == 0 ? angle.sine : angle.cosine, quadrant >> 1U);
}

/// The sine of a huge |x| plus some quarter turns.
template <class T>
FERRY_MATHS_RARE T huge_sine(T x, unsigned quarter_turns) {
  if (!is_finite(x)) return not_a_number<T>;
  return turned_sine(sine_and_cosine(split_huge_angle(magnitude(x))), quarter_turns);
}

/// The sine of |x| plus some quarter turns.
template <class T>
FERRY_MATHS_INLINE T sine_of_magnitude(T x, unsigned quarter_turns) {
  const T usual = turned_sine(reduce_angle(x), quarter_turns);
  if (is_huge_angle(x)) [[unlikely]] {
    return huge_sine(x, quarter_turns);
  }
  return usual;
}

template <class T>
FERRY_MATHS_INLINE T sin(T x) {
  return negate_if_odd(sine_of_magnitude(x, 0), sign_bit(x));
}

template <class T>
FERRY_MATHS_INLINE T cos(T x) {
  return sine_of_magnitude(x, 1);
}

template <class T>
FERRY_MATHS_INLINE T tan(T x) {
  return sin(x) / cos(x);
}

template <class T>
FERRY_MATHS_INLINE void sincos(T x, T* sine, T* cosine) {
  *sine = sin(x);
  *cosine = cos(x);
}

} // namespace ferry::maths
