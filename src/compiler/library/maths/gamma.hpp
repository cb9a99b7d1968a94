/// tgamma and lgamma. A small argument is brought near 1 by Gamma(a + 1) = a Gamma(a), a large one uses
/// Stirling's series, and a negative one is reflected: Gamma(-a) = -pi / (a sin(pi a) Gamma(a)).
#pragma once

#include "compiler/library/maths/arithmetic.hpp"
#include "compiler/library/maths/exponential.hpp"
#include "compiler/library/maths/logarithm.hpp"
#include "compiler/library/maths/power.hpp"

namespace ferry::maths {

/// The greatest integer whose Gamma can be represented. The recurrence goes this far, so those are exact.
template <class T>
constexpr int last_exact_gamma = is_float<T> ? 14 : 23;

/// 1 / Gamma(1 + t) - 1 for |t| <= 1/2. Relative error: 2^-24.4 (float), 2^-54.4 (double).
template <class T>
FERRY_MATHS_INLINE T inverse_gamma_excess(T t) {
  if constexpr (is_float<T>) {
    return t * polynomial(t, 0.5772157F, -0.65587807F, -0.042003512F, 0.16653821F, -0.042180225F,
                          -0.009624756F, 0.007107922F, -0.0011176411F);
  } else {
    return t * polynomial(t, 0.5772156649015329, -0.6558780715202539, -0.0420026350340955,
                          0.16653861138229015, -0.04219773455552178, -0.009621971527820156,
                          0.007218943245933571, -0.0011651675929114501, -0.00021524166255034434,
                          0.00012805029226414393, -2.0134954192086514e-05, -1.2505417020043739e-06,
                          1.1335002216864413e-06, -2.0552358465637902e-07, 4.94450843624566e-09,
                          4.942858061572723e-09);
  }
}

/// ln(Gamma(a)) - (a - 1/2) (ln(a) - 1), for a > last_exact_gamma. These are Stirling's own coefficients.
template <class T>
FERRY_MATHS_INLINE T stirling_rest(T a) {
  constexpr T constant = T(0.4189385332046727); // (ln(2 pi) - 1) / 2
  const T r = 1 / a;
  if constexpr (is_float<T>) {
    return r * polynomial(r * r, T(1) / 12, T(-1) / 360) + constant;
  } else {
    return r * polynomial(r * r, T(1) / 12, T(-1) / 360, T(1) / 1260, T(-1) / 1680, T(1) / 1188) + constant;
  }
}

/// The magnitude a = n + t, where n is the nearest integer.
template <class T>
struct alignas(unpacked) gamma_argument {
  T a;
  T n;
  T excess; ///< 1 / Gamma(1 + t) - 1
  /// |Gamma(x)| is g / divisor for a positive x, and 1 / (g * divisor) for a negative one. Here g is
  /// Gamma(a), or Gamma(1 + a) if n is 0. It has the sign of Gamma(x), and is zero at the poles.
  T divisor;
};

template <class T>
FERRY_MATHS_INLINE gamma_argument<T> reduce_for_gamma(T x) {
  const T a = magnitude(x);
  const T n = __builtin_elementwise_roundeven(a);
  const T t = a - n;
  const T excess = inverse_gamma_excess(t);
  if (x < 0) {
    // sin(pi t) / pi = t / (Gamma(1 + t) Gamma(1 - t)).
    const T sine = t * (1 + excess) * (1 + inverse_gamma_excess(-t));
    const T scaled = n == 0 ? sine : sine * a;
    return {a, n, excess, is_integer(n / 2) ? -scaled : scaled};
  }
  return {a, n, excess, n == 0 ? x : 1};
}

/// (a - 1) (a - 2) ... (1 + t), in which every factor is exact.
template <class T>
FERRY_MATHS_INLINE T falling_product(gamma_argument<T> x) {
  T product = 1;
#pragma unroll
  for (int k = 1; k < last_exact_gamma<T>; ++k) product *= T(k) < x.n ? x.a - T(k) : 1;
  return product;
}

/// The square root of Gamma(a), or of its inverse, which stays in range where Gamma does not.
template <class T>
FERRY_MATHS_INLINE T root_of_gamma(T a, bool inverse) {
  const twofold<T> log = twofold_log(a);
  const twofold<T> less_one = ordered_sum(log.high - 1, log.low);
  // a - 1/2 is exact.
  const twofold<T> product = multiply(less_one, a - T(0.5));
  const twofold<T> sum = ordered_sum(product.high, stirling_rest(a));
  const T half = inverse ? T(-0.5) : T(0.5);
  return twofold_exp(twofold<T>{half * sum.high, half * (sum.low + product.low)});
}

template <class T>
FERRY_MATHS_INLINE T tgamma(T x) {
  const gamma_argument<T> reduced = reduce_for_gamma(x);
  const auto [a, n, excess, divisor] = reduced;
  T result;
  if (n > last_exact_gamma<T>) {
    // At the cap, the result overflows or rounds to zero.
    const T root = root_of_gamma(at_most(a, by_type<T>(50, 200)), x < 0);
    result = root / divisor * root;
  } else {
    const T product = falling_product(reduced);
    result = (x < 0 ? 1 + excess : product) / ((x < 0 ? product : 1 + excess) * divisor);
  }
  return x < 0 && a == n ? not_a_number<T> : result;
}

template <class T>
FERRY_MATHS_INLINE T lgamma_r(T x, int* sign) {
  const gamma_argument<T> reduced = reduce_for_gamma(x);
  const auto [a, n, excess, divisor] = reduced;
  T log_gamma;
  if (n > last_exact_gamma<T>) {
    log_gamma = (a - T(0.5)) * (log(a) - 1) + stirling_rest(a);
  } else {
    // The argument is Gamma - 1, which keeps its precision at the zeros, 1 and 2.
    log_gamma = log1p((falling_product(reduced) - 1 - excess) / (1 + excess));
  }
  const bool pole = x < 0 && a == n;
  *sign = sign_bit(divisor) != 0 && !pole ? -1 : 1;
  return pole ? infinity<T> : (x < 0 ? -log_gamma : log_gamma) - log(magnitude(divisor));
}

template <class T>
FERRY_MATHS_INLINE T lgamma(T x) {
  int unused = 0;
  return lgamma_r(x, &unused);
}

} // namespace ferry::maths
