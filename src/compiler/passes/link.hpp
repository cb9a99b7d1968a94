#pragma once

#include "compiler/kernel.hpp"
#include "compiler/passes/libraries.hpp"

namespace ferry::compiler {

/// Loads the stage's IR and that of the functions in other files that it calls, and wraps it as `k.item`.
/// Numbers the host's symbols across all of them, in `result.symbols`.
void link_stage(kernel& k);

/// The host's symbol for one of `k.captured_functions`.
Constant* captured_symbol(kernel& k, unsigned slot);

/// Reads the declarations of a library. Its bodies are read as they are linked.
std::unique_ptr<Module> open_library(kernel& k, library which);

/// Gives `k.module` the bodies that it lacks and `source` has.
void link_needed(kernel& k, std::unique_ptr<Module> source);

/// Reads a whole module.
std::unique_ptr<Module> read_module(kernel& k, StringRef bitcode);

} // namespace ferry::compiler
