#pragma once

#include "compiler/gpu/layout.hpp"

namespace ferry::compiler {

/// Builds the kernel's entries from `library/gpu_driver.cpp` and the versions of the item, and drops the rest
/// of the module. What is left is portable GPU IR.
void build_entries(kernel& k, const gpu_layout& layout);

} // namespace ferry::compiler
