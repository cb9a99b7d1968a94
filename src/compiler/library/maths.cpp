/// The maths library of kernels, which is built as bitcode. The JIT replaces a call to libm's NAME with
/// ferry_NAME, inlines it and widens it, so scalar and vector code give the same bits.

#include "compiler/library/maths/complex.hpp"
#include "compiler/library/maths/error_function.hpp"
#include "compiler/library/maths/exact.hpp"
#include "compiler/library/maths/exponential.hpp"
#include "compiler/library/maths/hyperbolic.hpp"
#include "compiler/library/maths/inverse_trigonometric.hpp"
#include "compiler/library/maths/logarithm.hpp"
#include "compiler/library/maths/power.hpp"
#include "compiler/library/maths/trigonometric.hpp"

#define FERRY_UNARY(name)                                                                                    \
  extern "C" float ferry_##name##f(float x) { return ferry::maths::name(x); }                                \
  extern "C" double ferry_##name(double x) { return ferry::maths::name(x); }

#define FERRY_BINARY(name)                                                                                   \
  extern "C" float ferry_##name##f(float x, float y) { return ferry::maths::name(x, y); }                    \
  extern "C" double ferry_##name(double x, double y) { return ferry::maths::name(x, y); }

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

FERRY_BINARY(pow)
FERRY_BINARY(atan2)
FERRY_BINARY(hypot)
FERRY_BINARY(fmod)
FERRY_BINARY(nextafter)
FERRY_BINARY(fdim)

extern "C" float ferry_ldexpf(float x, int n) { return ferry::maths::ldexp(x, n); }

extern "C" double ferry_ldexp(double x, int n) { return ferry::maths::ldexp(x, n); }
