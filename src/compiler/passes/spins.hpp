// Loops in which an item may wait for another one. Lanes that run in step would never leave them.
#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// The atomic or volatile read of such a loop among the `hot` blocks, or null.
Instruction* find_spin(kernel& k, const block_set& hot);

/// For a group on one thread: makes each such loop an exit, where the other items have a turn before each
/// try.
void take_turns_in_spins(kernel& k);

} // namespace ferry::compiler
