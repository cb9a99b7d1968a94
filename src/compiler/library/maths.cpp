/// The maths library of kernels, which is built as bitcode. The JIT replaces a call to libm's NAME with
/// ferry_NAME, inlines it and widens it, so scalar and vector code give the same bits. It calls nothing
/// outside itself, so it also runs on a GPU.

#include "compiler/library/maths/complex_arithmetic.hpp"
#include "compiler/library/maths/complex_functions.hpp"
#include "compiler/library/maths/complex_inverse.hpp"
#include "compiler/library/maths/error_function.hpp"
#include "compiler/library/maths/exact.hpp"
#include "compiler/library/maths/exponential.hpp"
#include "compiler/library/maths/gamma.hpp"
#include "compiler/library/maths/hyperbolic.hpp"
#include "compiler/library/maths/inverse_trigonometric.hpp"
#include "compiler/library/maths/logarithm.hpp"
#include "compiler/library/maths/power.hpp"
#include "compiler/library/maths/remainder.hpp"
#include "compiler/library/maths/trigonometric.hpp"

#define FERRY_UNARY(name)                                                                                    \
  extern "C" float ferry_##name##f(float x) { return ferry::maths::name(x); }                                \
  extern "C" double ferry_##name(double x) { return ferry::maths::name(x); }

#define FERRY_BINARY(name)                                                                                   \
  extern "C" float ferry_##name##f(float x, float y) { return ferry::maths::name(x, y); }                    \
  extern "C" double ferry_##name(double x, double y) { return ferry::maths::name(x, y); }

// The entries of complex functions take and return C's types, as libm's do.
#pragma clang diagnostic ignored "-Wc99-extensions"

#define FERRY_COMPLEX(name)                                                                                  \
  extern "C" _Complex float ferry_##name##f(_Complex float z) {                                              \
    return to_c(ferry::maths::name(__real__ z, __imag__ z));                                                 \
  }                                                                                                          \
  extern "C" _Complex double ferry_##name(_Complex double z) {                                               \
    return to_c(ferry::maths::name(__real__ z, __imag__ z));                                                 \
  }

namespace ferry::maths {

template <class T>
FERRY_MATHS_INLINE auto to_c(complex<T> z) {
  return __builtin_complex(z.real, z.imaginary);
}

} // namespace ferry::maths

FERRY_UNARY(exp)
FERRY_UNARY(exp2)
FERRY_UNARY(exp10)
FERRY_UNARY(expm1)
FERRY_UNARY(log)
FERRY_UNARY(log2)
FERRY_UNARY(log10)
FERRY_UNARY(log1p)
FERRY_UNARY(sin)
FERRY_UNARY(cos)
FERRY_UNARY(tan)
FERRY_UNARY(asin)
FERRY_UNARY(acos)
FERRY_UNARY(atan)
FERRY_UNARY(sinh)
FERRY_UNARY(cosh)
FERRY_UNARY(tanh)
FERRY_UNARY(asinh)
FERRY_UNARY(acosh)
FERRY_UNARY(atanh)
FERRY_UNARY(cbrt)
FERRY_UNARY(erf)
FERRY_UNARY(erfc)
FERRY_UNARY(tgamma)
FERRY_UNARY(lgamma)
FERRY_UNARY(logb)

FERRY_BINARY(pow)
FERRY_BINARY(atan2)
FERRY_BINARY(hypot)
FERRY_BINARY(fmod)
FERRY_BINARY(remainder)
FERRY_BINARY(nextafter)
FERRY_BINARY(fdim)

FERRY_COMPLEX(cexp)
FERRY_COMPLEX(clog)
FERRY_COMPLEX(csqrt)
FERRY_COMPLEX(cproj)
FERRY_COMPLEX(csin)
FERRY_COMPLEX(ccos)
FERRY_COMPLEX(ctan)
FERRY_COMPLEX(csinh)
FERRY_COMPLEX(ccosh)
FERRY_COMPLEX(ctanh)
FERRY_COMPLEX(casin)
FERRY_COMPLEX(cacos)
FERRY_COMPLEX(catan)
FERRY_COMPLEX(casinh)
FERRY_COMPLEX(cacosh)
FERRY_COMPLEX(catanh)

extern "C" {

float ferry_ldexpf(float x, int n) { return ferry::maths::ldexp(x, n); }
double ferry_ldexp(double x, int n) { return ferry::maths::ldexp(x, n); }
float ferry_scalbnf(float x, int n) { return ferry::maths::ldexp(x, n); }
double ferry_scalbn(double x, int n) { return ferry::maths::ldexp(x, n); }
float ferry_scalblnf(float x, long n) { return ferry::maths::scalbln(x, n); }
double ferry_scalbln(double x, long n) { return ferry::maths::scalbln(x, n); }
int ferry_ilogbf(float x) { return ferry::maths::ilogb(x); }
int ferry_ilogb(double x) { return ferry::maths::ilogb(x); }
float ferry_frexpf(float x, int* exponent) { return ferry::maths::frexp(x, exponent); }
double ferry_frexp(double x, int* exponent) { return ferry::maths::frexp(x, exponent); }
float ferry_modff(float x, float* whole) { return ferry::maths::modf(x, whole); }
double ferry_modf(double x, double* whole) { return ferry::maths::modf(x, whole); }
float ferry_remquof(float x, float y, int* quotient) { return ferry::maths::remquo(x, y, quotient); }
double ferry_remquo(double x, double y, int* quotient) { return ferry::maths::remquo(x, y, quotient); }
float ferry_lgammaf_r(float x, int* sign) { return ferry::maths::lgamma_r(x, sign); }
double ferry_lgamma_r(double x, int* sign) { return ferry::maths::lgamma_r(x, sign); }
void ferry_sincosf(float x, float* sine, float* cosine) { ferry::maths::sincos(x, sine, cosine); }
void ferry_sincos(double x, double* sine, double* cosine) { ferry::maths::sincos(x, sine, cosine); }

float ferry_cabsf(_Complex float z) { return ferry::maths::hypot(__real__ z, __imag__ z); }
double ferry_cabs(_Complex double z) { return ferry::maths::hypot(__real__ z, __imag__ z); }
float ferry_cargf(_Complex float z) { return ferry::maths::atan2(__imag__ z, __real__ z); }
double ferry_carg(_Complex double z) { return ferry::maths::atan2(__imag__ z, __real__ z); }
_Complex float ferry_cpowf(_Complex float z, _Complex float w) {
  return to_c(ferry::maths::cpow(__real__ z, __imag__ z, __real__ w, __imag__ w));
}
_Complex double ferry_cpow(_Complex double z, _Complex double w) {
  return to_c(ferry::maths::cpow(__real__ z, __imag__ z, __real__ w, __imag__ w));
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are the ABI's
// Clang multiplies inline, and calls these only when both parts come out NaN.
_Complex float ferry___mulsc3(float a, float b, float c, float d) {
  return to_c(ferry::maths::recovered_product(a, b, c, d));
}
_Complex double ferry___muldc3(double a, double b, double c, double d) {
  return to_c(ferry::maths::recovered_product(a, b, c, d));
}

_Complex float ferry___divsc3(float a, float b, float c, float d) {
  return to_c(ferry::maths::quotient(a, b, c, d));
}
_Complex double ferry___divdc3(double a, double b, double c, double d) {
  return to_c(ferry::maths::quotient(a, b, c, d));
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
}

// The standard library's comparisons and searches come down to these.

extern "C" int ferry_memcmp(const unsigned char* a, const unsigned char* b, unsigned long size) {
  for (unsigned long k = 0; k < size; ++k)
    if (a[k] != b[k]) return a[k] - b[k];
  return 0;
}

extern "C" int ferry_bcmp(const unsigned char* a, const unsigned char* b, unsigned long size) {
  return ferry_memcmp(a, b, size);
}

extern "C" const unsigned char* ferry_memchr(const unsigned char* bytes, int wanted, unsigned long size) {
  for (unsigned long k = 0; k < size; ++k)
    if (bytes[k] == static_cast<unsigned char>(wanted)) return bytes + k;
  return nullptr;
}

extern "C" unsigned long ferry_strlen(const char* text) {
  unsigned long size = 0;
  while (text[size] != 0) ++size;
  return size;
}
