#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Makes the `step` of a reduction run the first levels of the tree too, while its values are in registers:
/// it then writes one vector of results in place of `vectors`. Returns `void (in, out)`, which does the same
/// to values in memory, or null if the operation is not plain arithmetic. Runs on widened, jammed code.
Function* fold_step(kernel& k, Function*& step, unsigned lanes, unsigned vectors);

} // namespace ferry::compiler
