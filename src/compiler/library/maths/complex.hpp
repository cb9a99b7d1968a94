// The helpers that clang calls for complex products and quotients. They give the bits of libgcc's, which
// finish the rare quotients.
#pragma once

#pragma clang diagnostic ignored "-Wc99-extensions"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are the ABI's
extern "C" {
_Complex float __divsc3(float a, float b, float c, float d) noexcept;
_Complex double __divdc3(double a, double b, double c, double d) noexcept;
}

namespace ferry::maths {

/// One part at a time, since lanes take scalars.
template <auto Helper, class Real>
[[gnu::noinline]] Real part_from_library(bool imaginary, Real a, Real b, Real c, Real d) noexcept {
  const auto whole = Helper(a, b, c, d);
  return imaginary ? __imag__ whole : __real__ whole;
}

template <auto Helper, class Real>
[[gnu::always_inline]] inline auto from_library(Real a, Real b, Real c, Real d) {
  return __builtin_complex(part_from_library<Helper>(false, a, b, c, d),
                           part_from_library<Helper>(true, a, b, c, d));
}

/// The product as C's Annex G has it, for operands whose plain product has two NaN parts: an infinite
/// operand, or an overflow, still gives an infinity.
template <class Real>
[[gnu::always_inline]] inline auto recovered_product(Real a, Real b, Real c, Real d) {
#pragma clang fp contract(off)
  const auto infinite = [](Real x, Real y) { return __builtin_isinf(x) || __builtin_isinf(y); };
  const bool left = infinite(a, b), right = infinite(c, d);
  if (!left && !right && !infinite(a * c, b * d) && !infinite(a * d, b * c))
    return __builtin_complex(a * c - b * d, a * d + b * c);
  // Of an infinite operand only the direction counts, and a NaN counts as zero.
  const auto part = [](Real x, bool of_infinite) {
    if (!of_infinite && !__builtin_isnan(x)) return x;
    return __builtin_elementwise_copysign(Real(__builtin_isinf(x) ? 1 : 0), x);
  };
  const Real p = part(a, left), q = part(b, left), r = part(c, right), s = part(d, right);
  const auto scale = static_cast<Real>(__builtin_inf());
  return __builtin_complex(scale * (p * r - q * s), scale * (p * s + q * r));
}

/// Whether a quotient of such numbers needs no scaling, and nothing in it overflows or underflows.
[[gnu::always_inline]] inline bool is_moderate(double value) {
  const double size = __builtin_fabs(value);
  return (size < 0x1p250) & ((size > 0x1p-250) | (size == 0));
}

} // namespace ferry::maths

extern "C" {

// Clang multiplies inline, and calls these only when both parts come out NaN.
_Complex float ferry___mulsc3(float a, float b, float c, float d) {
  return ferry::maths::recovered_product(a, b, c, d);
}

_Complex double ferry___muldc3(double a, double b, double c, double d) {
  return ferry::maths::recovered_product(a, b, c, d);
}

_Complex float ferry___divsc3(float a, float b, float c, float d) {
  const double p = a, q = b, r = c, s = d, norm = r * r + s * s; // products of floats are exact
  const auto real = static_cast<float>((p * r + q * s) / norm),
             imaginary = static_cast<float>((q * r - p * s) / norm);
  if (__builtin_isnan(real) && __builtin_isnan(imaginary)) [[unlikely]]
    return ferry::maths::from_library<__divsc3>(a, b, c, d);
  return __builtin_complex(real, imaginary);
}

/// Smith's method, which divides by the larger part of the divisor.
_Complex double ferry___divdc3(double a, double b, double c, double d) {
#pragma clang fp contract(off)
  using ferry::maths::is_moderate;
#ifndef __x86_64__
  return ferry::maths::from_library<__divdc3>(a, b, c, d); // elsewhere libgcc fuses some of these operations
#endif
  if (!is_moderate(a) || !is_moderate(b) || !is_moderate(c) || !is_moderate(d) || (c == 0 && d == 0))
      [[unlikely]]
    return ferry::maths::from_library<__divdc3>(a, b, c, d);
  const bool steep = __builtin_fabs(c) < __builtin_fabs(d);
  const double small = steep ? c : d, large = steep ? d : c, ratio = small / large,
               norm = small * ratio + large;
  return __builtin_complex((steep ? a * ratio + b : b * ratio + a) / norm,
                           (steep ? b * ratio - a : b - a * ratio) / norm);
}

float ferry_hypotf(float x, float y);
double ferry_hypot(double x, double y);
float ferry_atan2f(float y, float x);
double ferry_atan2(double y, double x);

float ferry_cabsf(_Complex float z) { return ferry_hypotf(__real__ z, __imag__ z); }
double ferry_cabs(_Complex double z) { return ferry_hypot(__real__ z, __imag__ z); }
float ferry_cargf(_Complex float z) { return ferry_atan2f(__imag__ z, __real__ z); }
double ferry_carg(_Complex double z) { return ferry_atan2(__imag__ z, __real__ z); }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
