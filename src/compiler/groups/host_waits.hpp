#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Makes a continuation return at each meeting point, and go on from there when it is called again. All its
/// variables live in the frame. `sign` is that of its resume numbers.
void wait_in_host_code(kernel& k, Function& continuation, int sign);

} // namespace ferry::compiler
