#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Makes arithmetic mean the same in scalar, vector and folded code: drops the build's fast-math flags,
/// decides whether `a * b + c` fuses, and sends <cmath> to Ferry's own routines. Runs before anything can
/// fold.
void settle_numbers(kernel& k);

/// Computes the item's `long double` functions of constants, such as the logarithms in <random>, which would
/// keep it off the vector lanes. Returns whether there were any.
bool fold_long_double_calls(kernel& k, Function& item);

} // namespace ferry::compiler
