#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// The standard library adds to an atomic float in a loop of exchanges. This makes it one operation, which a
/// device may have, and which lanes can share. Runs before inlining.
void recognize_float_atomics(kernel& k);

} // namespace ferry::compiler
