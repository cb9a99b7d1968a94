#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/shapes.hpp"

namespace ferry::compiler {

/// Computes varying integers in the fewest bits that their ranges allow, so that more of them fit in a
/// vector, and gives gathers a uniform base with 32-bit offsets. Runs last before widening: LLVM's own
/// simplifications would widen them again.
void narrow_integers(Function& item, const shapes& values);

} // namespace ferry::compiler
