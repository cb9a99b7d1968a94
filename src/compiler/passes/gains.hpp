#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Marks in `result.parameters` the values that are worth compiling in: divisors, switches, and, if they are
/// small, the bounds of loops and the strides of addresses. The runtime specializes for nothing else.
/// Runs once loops are simple.
void find_gains(kernel& k);

} // namespace ferry::compiler
