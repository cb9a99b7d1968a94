/// exp, exp2, exp10 and expm1. Each writes its result as 2^k * e^r with |r| <= ln(2) / 2.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"
#include "compiler/library/maths/constants.hpp"

namespace ferry::maths {

/// Beyond this magnitude, e^x rounds to zero or overflows.
template <class T>
constexpr T exp_limit = by_type<T>(104, 746);

/// (e^r - 1 - r) / r^2 for |r| <= 0.3468. Relative error in e^r: 2^-27.7 (float), 2^-56.3 (double).
template <class T>
FERRY_MATHS_INLINE T exp_series(T r) {
  if constexpr (is_float<T>) {
    return polynomial(r, 0.49999994F, 0.1666652F, 0.041668385F, 0.008368748F, 0.0013814771F);
  } else {
    return polynomial(r, 0.5000000000000011, 0.1666666666666641, 0.04166666666652971, 0.008333333333495587,
                      0.0013888888943770108, 0.00019841269504440153, 2.4801492933585194e-05,
                      2.7557587962232923e-06, 2.763031378231322e-07, 2.4999671065856696e-08);
  }
}

/// (e^r - 1 - r) / r^2 for |r| <= 0.3468. Relative error in e^r - 1: 2^-25.7 (float), 2^-60.0 (double).
template <class T>
FERRY_MATHS_INLINE T expm1_series(T r) {
  if constexpr (is_float<T>) {
    return polynomial(r, 0.49999997F, 0.16666543F, 0.0416672F, 0.008366554F, 0.0013882726F);
  } else {
    return polynomial(r, 0.5, 0.16666666666666677, 0.04166666666666651, 0.008333333333321636,
                      0.0013888888888962405, 0.00019841269886125047, 2.4801587172523367e-05,
                      2.7557244198521087e-06, 2.755740254187293e-07, 2.5109045031615972e-08,
                      2.0875404691585326e-09);
  }
}

/// (2^r - 1) / r for |r| <= 1/2. Relative error in 2^r: 2^-25.8 (float), 2^-54.9 (double).
template <class T>
FERRY_MATHS_INLINE T exp2_series(T r) {
  if constexpr (is_float<T>) {
    return polynomial(r, 0.6931472F, 0.24022648F, 0.055503324F, 0.009618438F, 0.0013398866F, 0.00015353155F);
  } else {
    return polynomial(r, 0.6931471805599453, 0.2402265069591013, 0.05550410866482009, 0.009618129107594107,
                      0.0013333558146772497, 0.00015403530457123974, 1.5252733494857333e-05,
                      1.3215435278770247e-06, 1.0178198948911733e-07, 7.073783513826884e-09,
                      4.4348537611455123e-10);
  }
}

/// An argument written as k * ln(2) + exact + correction.
template <class T>
struct alignas(unpacked) exp_argument {
  bits<T> k;
  T exact;
  T correction;
};

template <class T>
FERRY_MATHS_INLINE exp_argument<T> reduce_for_exp(T x) {
  const integer<T> k = nearest_integer(x, log2_e<T>.high);
  return {k.pattern, x - k.value * short_ln_2<T>.high, k.value * -short_ln_2<T>.low};
}

/// e^x * 2^shift, for |x| <= exp_limit and a small shift.
template <class T>
FERRY_MATHS_INLINE T shifted_exp(T x, int shift) {
  const integer<T> k = nearest_integer(x, log2_e<T>.high);
  const T r = x - k.value * short_ln_2<T>.high - k.value * short_ln_2<T>.low;
  return scale((exp_series(r) * r + 1) * r + 1, k.pattern + static_cast<bits<T>>(shift));
}

/// e^x / divisor. With a divisor of 1, the error before the last rounding is well under half an ULP, so a
/// result that can be represented is exact.
template <class T>
FERRY_MATHS_INLINE T twofold_exp(twofold<T> x, T divisor = 1) {
  const auto [k, exact, correction] = reduce_for_exp(clamp(x.high, exp_limit<T>));
  const T low = magnitude(x.high) < exp_limit<T> ? x.low : 0;
  const twofold<T> r = ordered_sum(exact, correction + low);
  const twofold<T> linear = ordered_sum(T(1), r.high);
  const T rest = r.high * r.high * exp_series(r.high) + (r.low * linear.high + linear.low);
  return scale((linear.high + rest) / divisor, k);
}

template <class T>
FERRY_MATHS_INLINE T exp(T x) {
  return shifted_exp(clamp(x, exp_limit<T>), 0);
}

template <class T>
FERRY_MATHS_INLINE T exp2(T x) {
  const T bounded = clamp(x, by_type<T>(151, 1076));
  const integer<T> k = nearest_integer(bounded);
  const T r = bounded - k.value;
  return scale(exp2_series(r) * r + 1, k.pattern);
}

template <class T>
FERRY_MATHS_INLINE T exp10(T x) {
  return twofold_exp(multiply(ln_10<T>, x));
}

template <class T>
FERRY_MATHS_INLINE T expm1(T x) {
  // The result is -1 below the first bound, and overflows at the second.
  const auto [k, exact, correction] = reduce_for_exp(at_most(x < -40 ? -40 : x, by_type<T>(89, 710)));
  const T r = exact + correction;
  const T rest = r * r * expm1_series(r) + correction;
  // Half the result is computed, because 2^k may overflow where the result does not.
  const T power = power_of_two<T>(k - 1);
  const T half = power * rest + (power * exact + (power - T(0.5)));
  return magnitude(x) < std::numeric_limits<T>::epsilon() / 4 ? x : half + half;
}

} // namespace ferry::maths
