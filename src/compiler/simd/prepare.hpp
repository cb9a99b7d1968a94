#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// A private variable whose copies for the lanes are interleaved, in units of this many bytes.
using interleaving = DenseMap<const AllocaInst*, unsigned>;

struct prepared_item {
  std::string obstacle; ///< why it cannot be widened, or empty
  interleaving units;
  SmallPtrSet<const BasicBlock*, 8> leaving; ///< where an item starts to suspend; each has one predecessor
};

void lower_switches(kernel& k, Function& item);

/// Makes each access of a variable that can be interleaved a load or a store of one unit, at a byte offset
/// from it.
void lay_out_private_memory(Function& item, interleaving& units);

/// Brings a copy of the item into the form that widening takes: scalar values only, two-way branches, simple
/// loops, and private memory accessed in equal units.
prepared_item prepare_for_widening(kernel& k, Function& item);

} // namespace ferry::compiler
