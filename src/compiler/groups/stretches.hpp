// A stretch is the code from the item's start, or from a meeting point, up to the next points.
#pragma once

#include "compiler/groups/calls.hpp"

namespace ferry::compiler {

class group_divergence;

/// Where a stretch starts.
struct stretch {
  unsigned point;    ///< 0 for the item's start
  CallInst* call;    ///< null for the item's start. It ends its block, but for a branch to `start`
  BasicBlock* start; ///< has no other predecessor, and holds only a branch
};

/// Splits blocks so that each stretch has a start. The item's own comes first.
SmallVector<stretch> find_stretches(Function& function);

/// The point at which an item waits at the end of the block, or 0.
unsigned point_at(const BasicBlock& block);

/// The blocks of the stretch from `start`, which goes on through the points for which `passes` holds.
SmallVector<BasicBlock*> blocks_from(BasicBlock& start, function_ref<bool(unsigned point)> passes = nullptr);

/// A variable that holds a value while items wait.
struct kept_value {
  AllocaInst* variable;
  Value* value;
  bool once; ///< the value is the same for all items
};

/// Sends each value that lives across a point through a variable, so that stretches share nothing but
/// variables and parameters. Cheap indices and all addresses are computed again, which keeps their strides in
/// sight. With no `divergence`, nothing is kept once.
SmallVector<kept_value> keep_across_points(const kernel& k, ArrayRef<stretch> stretches,
                                           const group_divergence* divergence);

struct stretch_copy {
  SmallVector<BasicBlock*> blocks; ///< the start comes first
  SmallVector<std::pair<BasicBlock*, unsigned>>
      ends; ///< with no terminator, and the next point, or 0 after a return
};

/// Appends a copy of a stretch to `to`. `values` maps the parameters and the variables.
stretch_copy copy_stretch(const stretch& original, Function& to, ValueToValueMapTy& values);

} // namespace ferry::compiler
