#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Lets every function in the module use the target's whole instruction set and vector width.
void set_cpu_attributes(kernel& k);

/// Compiles the module into `result.code`.
void emit_cpu_code(kernel& k);

} // namespace ferry::compiler
