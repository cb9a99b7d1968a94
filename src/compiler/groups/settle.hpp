#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Drops what collectives do for items that have returned, where none can have, and the fills of shared
/// memory that the group overwrites before it reads. Then places shared memory. Runs once sizes are compiled
/// in and loops are simple, and while the continuation, which must meet at the same points, is still in the
/// module.
void settle_groups(kernel& k);

} // namespace ferry::compiler
