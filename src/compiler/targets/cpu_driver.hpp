#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/versions.hpp"

namespace ferry::compiler {

/// Builds `ferry_run` from the loop in `library/cpu_driver.cpp` and the versions of the item, and leaves the
/// module with nothing else that is visible.
void build_cpu_driver(kernel& k, const item_versions& versions);

} // namespace ferry::compiler
