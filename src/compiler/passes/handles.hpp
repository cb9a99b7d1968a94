#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Stops counting the copies of captured arrays that begin and end inside the item, as when one is sliced or
/// passed by value: the closure keeps the elements alive. Runs before exits, which the counting would cause.
void borrow_handles(kernel& k);

} // namespace ferry::compiler
