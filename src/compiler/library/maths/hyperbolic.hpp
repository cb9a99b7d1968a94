/// sinh, cosh, tanh and their inverses, by way of exp and log1p.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"
#include "compiler/library/maths/exponential.hpp"
#include "compiler/library/maths/logarithm.hpp"

namespace ferry::maths {

/// (sinh(a) - a) / a^3 for z = a^2 <= 1. Relative error in sinh(a): 2^-31.6 (float), 2^-61.7 (double).
template <class T>
FERRY_MATHS_INLINE T sinh_series(T z) {
  if constexpr (is_float<T>) {
    return polynomial(z, 0.16666667F, 0.0083333105F, 0.00019842896F, 2.782217e-06F);
  } else {
    return polynomial(z, 0.16666666666666669, 0.008333333333332912, 0.00019841269841593375,
                      2.7557319106784705e-06, 2.5052130991130953e-08, 1.6056660021216774e-10,
                      7.776565951491459e-13);
  }
}

/// (tanh(a) - a) / a^3 for z = a^2 <= 25/64. Relative error in tanh(a): 2^-27.7 (float), 2^-56.4 (double).
template <class T>
FERRY_MATHS_INLINE T tanh_series(T z) {
  if constexpr (is_float<T>) {
    return polynomial(z, -0.3333328F, 0.13331406F, -0.053736515F, 0.020628165F, -0.0056922915F);
  } else {
    return polynomial(z, -0.33333333333332854, 0.13333333333261918, -0.05396825393118368,
                      0.021869487574115755, -0.00886322097620216, 0.0035919889576233833,
                      -0.0014549577559486739, 0.0005863128328346292, -0.00022855665714234267,
                      7.713571809131747e-05, -1.6068314182849326e-05);
  }
}

/// e^|x| / 2, which is finite for as long as sinh and cosh are.
template <class T>
FERRY_MATHS_INLINE T half_exp(T x) {
  return shifted_exp(at_most(magnitude(x), exp_limit<T>), -1);
}

template <class T>
FERRY_MATHS_INLINE T sinh(T x) {
  const T a = magnitude(x);
  const T z = a * a;
  const T half = half_exp(x);
  const T near = a * z * sinh_series(z) + a;
  const T far = half - T(0.25) / half;
  return with_sign_of(a < 1 ? near : far, x);
}

template <class T>
FERRY_MATHS_INLINE T cosh(T x) {
  const T half = half_exp(x);
  return half + T(0.25) / half;
}

template <class T>
FERRY_MATHS_INLINE T tanh(T x) {
  const T a = at_most(magnitude(x), T(20));
  const T z = a * a;
  const T near = a * z * tanh_series(z) + a;
  const T far = 1 - 2 / (shifted_exp(2 * a, 0) + 1);
  return with_sign_of(a < T(0.625) ? near : far, x);
}

/// Above this, asinh(x) and acosh(x) round to ln(2x). Below it, x^2 is finite.
template <class T>
constexpr T asymptote_start = 4 * first_whole<T>;

template <class T>
FERRY_MATHS_INLINE T asinh(T x) {
  const T a = magnitude(x);
  const bool large = a > asymptote_start<T>;
  const T excess = a + a * a / (1 + square_root(a * a + 1));
  return with_sign_of(shifted_log1p<T>(large ? a : excess, large ? 1 : 0), x);
}

template <class T>
FERRY_MATHS_INLINE T acosh(T x) {
  const T t = x < 1 ? not_a_number<T> : x - 1;
  const bool large = x > asymptote_start<T>;
  const T excess = t + square_root(t * t + 2 * t);
  return shifted_log1p<T>(large ? t : excess, large ? 1 : 0);
}

template <class T>
FERRY_MATHS_INLINE T atanh(T x) {
  const T a = magnitude(x);
  // 2a / (1 - a). Below 1/2, where 1 - a is inexact, the quotient only corrects the exact term 2a.
  const T exact = a < T(0.5) ? 2 * a : 0;
  const T excess = exact + (a < T(0.5) ? exact * a : 2 * a) / (1 - a);
  return with_sign_of(T(0.5) * shifted_log1p(excess, T(0)), x);
}

} // namespace ferry::maths
