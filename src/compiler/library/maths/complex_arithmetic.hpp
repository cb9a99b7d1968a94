/// Complex products and quotients, with the bits that libgcc's helpers give on x86-64.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"

namespace ferry::maths {

template <class T>
struct alignas(unpacked) complex {
  T real;
  T imaginary;
};

template <class T>
FERRY_MATHS_INLINE bool is_infinite(T x, T y) {
  return magnitude(x) == infinity<T> || magnitude(y) == infinity<T>;
}

template <class T>
FERRY_MATHS_INLINE bool is_all_nan(complex<T> z) {
  return __builtin_isnan(z.real) && __builtin_isnan(z.imaginary);
}

/// Of an infinite operand only the direction counts: 1 for an infinite part, and 0 for any other.
template <class T>
FERRY_MATHS_INLINE T direction_of(T part) {
  return with_sign_of(T(magnitude(part) == infinity<T> ? 1 : 0), part);
}

template <class T>
FERRY_MATHS_INLINE complex<T> plain_product(T a, T b, T c, T d) {
#pragma clang fp contract(off)
  return {a * c - b * d, a * d + b * c};
}

/// The product as C's Annex G has it, for operands whose plain product has two NaN parts: an infinite
/// operand, or an overflow, still gives an infinity.
template <class T>
FERRY_MATHS_INLINE complex<T> recovered_product(T a, T b, T c, T d) {
  const bool left = is_infinite(a, b), right = is_infinite(c, d);
  if (!left && !right && !is_infinite(a * c, b * d) && !is_infinite(a * d, b * c))
    return plain_product(a, b, c, d);
  // A NaN counts as zero.
  const auto part = [](T x, bool of_infinite) {
    return of_infinite || __builtin_isnan(x) ? direction_of(x) : x;
  };
  const auto [real, imaginary] = plain_product(part(a, left), part(b, left), part(c, right), part(d, right));
  return {infinity<T> * real, infinity<T> * imaginary};
}

/// The quotient as Annex G has it, where the formula gave two NaN parts.
template <class T>
FERRY_MATHS_INLINE complex<T> recovered_quotient(T a, T b, T c, T d) {
  if (c == 0 && d == 0) return {with_sign_of(infinity<T>, c) * a, with_sign_of(infinity<T>, c) * b};
  const bool above = is_infinite(a, b) && is_finite(c) && is_finite(d);
  const bool below = is_infinite(c, d) && is_finite(a) && is_finite(b);
  const auto part = [](T x, bool of_infinite) { return of_infinite ? direction_of(x) : x; };
  const auto [real, imaginary] =
      plain_product(part(a, above), part(b, above), part(c, below), -part(d, below));
  const T otherwise = below ? 0 : not_a_number<T>;
  const T size = above ? infinity<T> : otherwise;
  return {size * real, size * imaginary};
}

/// Smith's method, which divides by the larger part of the divisor. `Careful` keeps the precision that a
/// subnormal ratio would lose.
template <bool Careful>
FERRY_MATHS_INLINE complex<double> smith_quotient(double a, double b, double c, double d) {
#pragma clang fp contract(off)
  const bool steep = magnitude(c) < magnitude(d);
  const double small = steep ? c : d, large = steep ? d : c, ratio = small / large,
               norm = small * ratio + large;
  const bool tiny = Careful && !(magnitude(ratio) > std::numeric_limits<double>::min());
  const double p = tiny ? small * (a / large) : a * ratio, q = tiny ? small * (b / large) : b * ratio;
  return {(steep ? p + b : q + a) / norm, (steep ? q - a : b - p) / norm};
}

/// The quotient of any doubles. Scaling all four parts keeps Smith's method in range (Baudin and Smith).
FERRY_MATHS_INLINE complex<double> scaled_quotient(double a, double b, double c, double d) {
  using limits = std::numeric_limits<double>;
  constexpr double roomy = limits::max() / 2 * limits::epsilon();
  const double large = magnitude(magnitude(c) < magnitude(d) ? d : c);
  const auto is_faint = [](double part, double other) {
    return magnitude(part) < limits::min() && magnitude(other) < roomy;
  };
  double factor = 1;
  if (large >= limits::max() / 2)
    factor = 0.5;
  else if (large < limits::epsilon() || (large < roomy && (is_faint(a, b) || is_faint(b, a))))
    factor = 1 / limits::epsilon();
  const double p = a * factor, q = b * factor, r = c * factor, s = d * factor;
  const complex<double> z = smith_quotient<true>(p, q, r, s);
  return is_all_nan(z) ? recovered_quotient(p, q, r, s) : z;
}

/// One part at a time, since lanes take scalars.
template <auto Routine, class T>
FERRY_MATHS_RARE T rare_part(bool imaginary, T a, T b, T c, T d) {
  const complex<T> whole = Routine(a, b, c, d);
  return imaginary ? whole.imaginary : whole.real;
}

template <auto Routine, class T>
FERRY_MATHS_INLINE complex<T> out_of_line(T a, T b, T c, T d) {
  return {rare_part<Routine>(false, a, b, c, d), rare_part<Routine>(true, a, b, c, d)};
}

FERRY_MATHS_INLINE complex<float> quotient(float a, float b, float c, float d) {
  const double p = a, q = b, r = c, s = d, norm = r * r + s * s; // products of floats are exact
  const complex<float> z = {static_cast<float>((p * r + q * s) / norm),
                            static_cast<float>((q * r - p * s) / norm)};
  if (is_all_nan(z)) [[unlikely]]
    return out_of_line<recovered_quotient<float>>(a, b, c, d);
  return z;
}

/// Whether a quotient of such numbers needs no scaling, and nothing in it overflows or underflows.
FERRY_MATHS_INLINE bool is_moderate(double value) {
  const double size = magnitude(value);
  return (size < 0x1p250) & ((size > 0x1p-250) | (size == 0));
}

FERRY_MATHS_INLINE complex<double> quotient(double a, double b, double c, double d) {
  if (!is_moderate(a) || !is_moderate(b) || !is_moderate(c) || !is_moderate(d) || (c == 0 && d == 0))
      [[unlikely]]
    return out_of_line<scaled_quotient>(a, b, c, d);
  return smith_quotient<false>(a, b, c, d);
}

} // namespace ferry::maths
