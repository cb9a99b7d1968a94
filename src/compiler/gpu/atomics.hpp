// What each target's atomic operations need to be both native and exact. Lanes that hit one address are
// combined by `ptxas` and by LLVM's AMDGPU back end.
#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// `has_orderings`: the card's loads, stores and exchanges order memory themselves.
void settle_ptx_atomics(Module& module, bool has_orderings);

void settle_amdgpu_atomics(Module& module);

} // namespace ferry::compiler
