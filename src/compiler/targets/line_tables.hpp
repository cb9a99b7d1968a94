#pragma once

#include <llvm/IR/Module.h>

namespace ferry::compiler {

/// Drops the source lines, unless some of the code was built with -g. Then it gives each function a line
/// table for debuggers and profilers, in which an instruction has the line of the user's code that it came
/// from. Returns whether there are tables. Runs once the item is part of the function that will hold it.
bool settle_line_tables(llvm::Module& module, llvm::StringRef kernel_name);

} // namespace ferry::compiler
