#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/versions.hpp"

namespace ferry::compiler {

/// Builds `ferry_run` from the loop in `library/cpu_driver.cpp` and the versions of the item, and leaves the
/// module with nothing else that is visible.
void build_cpu_driver(kernel& k, const item_versions& versions);

// A driver is a function whose first parameter is the `cpu_worker`, and into which versions have been
// inlined.

/// Makes its safepoints look at the launch's signal.
void lower_safepoints(Function& driver, Value* frames);

void optimize_drivers(kernel& k, ArrayRef<Function*> drivers);

} // namespace ferry::compiler
