/// The libm functions that take over for rare arguments. They are called lane by lane.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"

// The overloads in <cmath> would become LLVM intrinsics, not calls.
#include <math.h>

namespace ferry::maths::libm {

FERRY_MATHS_INLINE float sin(float x) { return ::sinf(x); }
FERRY_MATHS_INLINE double sin(double x) { return ::sin(x); }
FERRY_MATHS_INLINE float cos(float x) { return ::cosf(x); }
FERRY_MATHS_INLINE double cos(double x) { return ::cos(x); }
FERRY_MATHS_INLINE float tan(float x) { return ::tanf(x); }
FERRY_MATHS_INLINE double tan(double x) { return ::tan(x); }
FERRY_MATHS_INLINE float fmod(float x, float y) { return ::fmodf(x, y); }
FERRY_MATHS_INLINE double fmod(double x, double y) { return ::fmod(x, y); }

} // namespace ferry::maths::libm
