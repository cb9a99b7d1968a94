#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Checks integer divisions, C arrays and the accessors of standard containers; with `checked` off, removes
/// the checks of Ferry's own types instead. Runs before any simplification, which would take a division by
/// zero or a stray index for impossible.
void insert_checks(kernel& k);

/// Gives each failed check in `function` that has no source line yet the line of its instruction. A check in
/// library code gets one only by being inlined into the user's; with `finally`, it takes the kernel's.
void locate_checks(kernel& k, Function& function, bool finally);

/// Calls one of the runtime's `ferry_fail_*` functions, whose first two arguments are the file and the line.
CallInst* call_failure(IRBuilderBase& build, StringRef name, ArrayRef<Value*> details);

/// Ends the item by such a call where `failed` holds.
void fail_if(Value* failed, Instruction& before, StringRef name, ArrayRef<Value*> details);

} // namespace ferry::compiler
