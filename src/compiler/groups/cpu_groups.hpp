#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Makes `ferry_run` for a kernel in groups: each stretch is a vectorized loop over the group's items. One
/// version serves a group whose items are all there and whose affine checks pass, and another serves any.
void build_group_driver(kernel& k);

} // namespace ferry::compiler
