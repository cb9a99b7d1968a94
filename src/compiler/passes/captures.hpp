#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Uses what the launch knows of the closure. Loads of values that no item changes become parameters, and
/// `ferry::constant`s become constants. Accesses get alias scopes by which captures overlap. What was assumed
/// is recorded in `result.guards`. Runs after exits are split off: host code may change anything, and so
/// reads memory afresh.
void bind_captures(kernel& k);

/// Loads the invariants, in order, from the closure at `closure`.
SmallVector<Value*> load_invariants(const kernel& k, IRBuilderBase& build, Value* closure);

} // namespace ferry::compiler
