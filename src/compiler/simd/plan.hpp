#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/shapes.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <list>
#include <set>

namespace ferry::compiler {

struct plan_region;

/// A block, or a whole inner loop.
struct plan_node {
  BasicBlock* block;
  plan_region* loop = nullptr;
  SmallVector<BasicBlock*, 2> successors{}; ///< all but the blocks where an item starts to suspend

  /// Nodes at which other lanes may be waiting when this one runs.
  std::set<unsigned> waiting{};
  bool varying_choice = false; ///< lanes may go on to different successors
  bool may_be_empty = false;   ///< control may come here with no lane

  /// The first node of the region that has the same lanes, apart from any that suspend on the way.
  unsigned same_lanes_as = 0;
};

/// A function, a loop's body, or the code by which an item suspends, as a graph without cycles.
struct plan_region {
  static constexpr unsigned end = -1; ///< in place of a node: no lane is left in the region

  Loop* loop = nullptr;
  bool divergent = false;       ///< lanes may leave the loop at different times, or by different exits
  std::vector<plan_node> nodes; ///< each is followed by those that it dominates
  DenseMap<const BasicBlock*, unsigned> positions;

  /// The node that an edge leads to, or `end` for one that leaves the region or starts the next iteration.
  unsigned target_of(const BasicBlock& successor) const;

  /// Where control goes from `node` when its lanes go on to `targets`: to the first node that may have lanes.
  static unsigned next_after(const plan_node& node, ArrayRef<unsigned> targets);
};

/// Partial control-flow linearization, after Moll and Hack (PLDI 2018). A branch on a uniform condition stays
/// a branch; at a varying one control goes to the first successor, and the others wait their turn. Lanes that
/// suspend do not come back, so they make nothing divergent.
class linear_plan {
public:
  /// Also settles `values`, since shapes and divergence depend on each other.
  linear_plan(Function& item, const prepared_item& prepared, shapes& values);

  /// The region of the function, or of a block where an item starts to suspend.
  const plan_region& region_at(const BasicBlock& entry) const { return *roots_.lookup(&entry); }

  const LoopInfo& loops() const { return loops_; }
  const DominatorTree& dominators() const { return dominators_; }
  bool is_leaving(const BasicBlock& block) const { return prepared_.leaving.contains(&block); }

  bool in_divergent_loop(const BasicBlock& block) const;

  /// Whether some lanes may suspend in a loop while others go on in it.
  bool loses_lanes(const plan_region& loop) const;

private:
  plan_region& collect(BasicBlock& entry, Loop* loop);
  bool linearize(plan_region& region);
  void find_equal_lanes(plan_region& region) const;

  const prepared_item& prepared_;
  shapes& shapes_;
  DominatorTree dominators_;
  LoopInfo loops_;
  DenseMap<const BasicBlock*, unsigned> rank_; ///< in reverse post-order
  std::list<plan_region> regions_;             ///< inner loops first
  DenseMap<const BasicBlock*, plan_region*> roots_;
};

} // namespace ferry::compiler
