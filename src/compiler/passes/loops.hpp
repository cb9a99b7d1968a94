#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Simplifies the item, now that its invariants are known, and unrolls short loops of constant length, so
/// that their private arrays become registers.
void simplify_loops(kernel& k, Function& item);

} // namespace ferry::compiler
