/// log, log2, log10 and log1p. Each writes its argument as 2^e * (1 + f) with 1 + f in [sqrt(1/2), sqrt(2)).
#pragma once

#include "compiler/library/maths/arithmetic.hpp"
#include "compiler/library/maths/constants.hpp"

namespace ferry::maths {

/// ln(1 + f) - f.
FERRY_MATHS_INLINE float log_excess(float f) {
  // (ln(1 + f) - f + f^2 / 2) / f^3 on [-0.293, 0.4143]. Relative error in ln(1 + f): 2^-27.0.
  const float series = polynomial(f, 0.3333333F, -0.25000823F, 0.20001231F, -0.16623324F, 0.14201632F,
                                  -0.13160434F, 0.12762657F, -0.0763515F);
  return f * f * (series * f - 0.5F);
}

/// A polynomial in f would need over 20 terms here, so this uses ln(1 + f) = 2 atanh(s), s = f / (2 + f).
FERRY_MATHS_INLINE double log_excess(double f) {
  const double s = f / (2 + f);
  const double z = s * s;
  // (2 atanh(s) - 2s) / s^3 for z <= 0.02944. Relative error in atanh(s): 2^-59.4.
  const double series =
      polynomial(z, 0.6666666666666734, 0.39999999999416425, 0.285714287421057, 0.22222198595221637,
                 0.18183563428472427, 0.15314068817226087, 0.14795803785096381);
  const double half_square = 0.5 * f * f;
  return s * (z * series + half_square) - half_square;
}

/// Returns `usual` if x is positive and finite, and otherwise the logarithm of x, which is that of any base.
template <class T>
FERRY_MATHS_INLINE T with_log_limits(T x, T usual) {
  const T at_or_below_zero = x == 0 ? -infinity<T> : not_a_number<T>;
  const T above_zero = x < infinity<T> ? usual : x;
  return x > 0 ? above_zero : at_or_below_zero;
}

/// e * ln(2) + f + excess, summed from the smallest term up.
template <class T>
FERRY_MATHS_INLINE T assemble_log(T e, T f, T excess) {
  return e * short_ln_2<T>.high + (f + (e * short_ln_2<T>.low + excess));
}

/// ln(x * 2^shift).
template <class T>
FERRY_MATHS_INLINE T shifted_log(T x, T shift) {
  const auto [mantissa, e] = decompose(x);
  const T f = mantissa - 1;
  return with_log_limits(x, assemble_log(e + shift, f, log_excess(f)));
}

template <class T>
FERRY_MATHS_INLINE T log(T x) {
  return shifted_log(x, -T(0)); // unlike +0, adding this folds away
}

template <class T>
FERRY_MATHS_INLINE T log2(T x) {
  const auto [mantissa, e] = decompose(x);
  const T f = mantissa - 1;
  const T rest = log_excess(f) * log2_e<T>.high + f * log2_e<T>.low;
  return with_log_limits(x, e + (f * log2_e<T>.high + rest));
}

template <class T>
FERRY_MATHS_INLINE T log10(T x) {
  const auto [mantissa, e] = decompose(x);
  const T f = mantissa - 1;
  const T rest = log_excess(f) * log10_e<T>.high + (f * log10_e<T>.low + e * short_log10_2<T>.low);
  return with_log_limits(x, e * short_log10_2<T>.high + (f * log10_e<T>.high + rest));
}

/// ln((1 + x) * 2^shift).
template <class T>
FERRY_MATHS_INLINE T shifted_log1p(T x, T shift) {
  const T sum = 1 + x;
  const auto [mantissa, e] = decompose_normal(sum);
  const T f = mantissa - 1;
  const T lost = (x - (sum - 1)) / sum;
  return with_log_limits(sum, assemble_log(e + shift, f, log_excess(f) + lost));
}

template <class T>
FERRY_MATHS_INLINE T log1p(T x) {
  return x == 0 ? x : shifted_log1p(x, T(0));
}

} // namespace ferry::maths
