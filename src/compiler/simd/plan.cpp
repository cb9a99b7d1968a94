#include "compiler/simd/plan.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/Instructions.h>

namespace ferry::compiler {

unsigned plan_region::target_of(const BasicBlock& successor) const {
  const auto found = positions.find(&successor);
  return found == positions.end() || found->second == 0 ? end : found->second;
}

unsigned plan_region::next_after(const plan_node& node, ArrayRef<unsigned> targets) {
  unsigned next = node.waiting.empty() ? end : *node.waiting.begin();
  for (const unsigned target : targets) next = std::min(next, target);
  return next;
}

linear_plan::linear_plan(Function& item, const prepared_item& prepared, shapes& values)
    : prepared_(prepared), shapes_(values), dominators_(item), loops_(dominators_) {
  for (const BasicBlock* block : ReversePostOrderTraversal<Function*>(&item))
    rank_.try_emplace(block, rank_.size());
  for (BasicBlock& block : item)
    if (block.isEntryBlock() || is_leaving(block)) roots_[&block] = &collect(block, nullptr);

  for (bool changed = true; std::exchange(changed, false);) {
    for (plan_region& region : regions_) changed |= linearize(region);
    if (changed) shapes_.propagate();
  }
  for (plan_region& region : regions_) find_equal_lanes(region);
}

bool linear_plan::in_divergent_loop(const BasicBlock& block) const {
  return any_of(regions_,
                [&](const plan_region& region) { return region.divergent && region.loop->contains(&block); });
}

bool linear_plan::loses_lanes(const plan_region& loop) const {
  const auto may_leave = [&](const BasicBlock* block) {
    return any_of(successors(block), [&](const BasicBlock* next) { return is_leaving(*next); });
  };
  return any_of(loop.nodes, [&](const plan_node& node) {
    if (!node.loop)
      return may_leave(node.block) &&
             (!node.waiting.empty() || !shapes_.uniform(*node.block->getTerminator()));
    return loses_lanes(*node.loop) ||
           ((node.loop->divergent || !node.waiting.empty()) && any_of(node.loop->loop->blocks(), may_leave));
  });
}

/// Lists the nodes in preorder of the dominator tree, with siblings in reverse post-order. That is a
/// topological order, and skipping a node skips exactly what it dominates.
plan_region& linear_plan::collect(BasicBlock& entry, Loop* loop) {
  plan_region region;
  region.loop = loop;
  for (SmallVector<BasicBlock*> pending{&entry}; !pending.empty();) {
    BasicBlock* block = pending.pop_back_val();
    if ((block != &entry && is_leaving(*block)) || (loop && !loop->contains(block))) continue;
    SmallVector<BasicBlock*> children;
    for (const DomTreeNode* child : *dominators_.getNode(block)) children.push_back(child->getBlock());
    sort(children, [&](const BasicBlock* a, const BasicBlock* b) { return rank_[a] > rank_[b]; });
    append_range(pending, children);

    plan_node node{block};
    if (Loop* own = loops_.getLoopFor(block); own == loop) {
      append_range(node.successors, successors(block));
    } else if (own->getParentLoop() == loop && own->getHeader() == block) {
      node.loop = &collect(*block, own);
      own->getUniqueExitBlocks(node.successors);
    } else {
      continue;
    }
    erase_if(node.successors, [&](const BasicBlock* next) { return is_leaving(*next); });
    region.positions[block] = region.nodes.size();
    region.nodes.push_back(std::move(node));
  }
  return regions_.emplace_back(std::move(region));
}

/// Finds who waits where. Returns whether it found a new divergent join.
bool linear_plan::linearize(plan_region& region) {
  bool changed = false;
  for (plan_node& node : region.nodes) node.waiting.clear();
  for (plan_node& node : region.nodes) {
    node.varying_choice = node.loop
                              ? node.loop->divergent
                              : node.successors.size() > 1 && !shapes_.uniform(*node.block->getTerminator());
    const auto go_on = [&](ArrayRef<unsigned> targets) {
      const unsigned next = plan_region::next_after(node, targets);
      if (next == plan_region::end) return;
      std::set<unsigned>& waiting = region.nodes[next].waiting;
      waiting.insert(node.waiting.begin(), node.waiting.end());
      waiting.insert(targets.begin(), targets.end());
      waiting.erase(next);
      waiting.erase(plan_region::end);
    };

    SmallVector<unsigned, 2> targets;
    for (const BasicBlock* successor : node.successors) {
      const unsigned target = targets.emplace_back(region.target_of(*successor));
      if (!node.varying_choice) go_on(target);
      if (target != plan_region::end &&
          (node.waiting.contains(target) || (node.loop && node.loop->divergent)))
        changed |= shapes_.mark_divergent_join(*successor);
      if (region.loop && !region.loop->contains(successor) && (node.varying_choice || !node.waiting.empty()))
        region.divergent = true;
    }
    if (node.varying_choice) go_on(targets);
    go_on({}); // when it turns out to have no lanes
  }
  return changed;
}

void linear_plan::find_equal_lanes(plan_region& region) const {
  std::vector<plan_node>& nodes = region.nodes;
  const unsigned count = nodes.size();

  // The first node that every lane of a node comes to later.
  std::vector<unsigned> meeting(count, plan_region::end);
  std::vector<SmallVector<unsigned, 2>> sources(count);
  for (unsigned position = count; position-- > 0;) {
    std::optional<unsigned> common;
    for (const BasicBlock* successor : nodes[position].successors) {
      unsigned other = region.target_of(*successor), own = common.value_or(other);
      if (other != plan_region::end) sources[other].push_back(position);
      while (own != other)
        if (own < other)
          own = meeting[own];
        else
          other = meeting[other];
      common = own;
    }
    meeting[position] = common.value_or(plan_region::end);
  }

  for (unsigned position = 1; position < count; ++position) {
    plan_node& node = nodes[position];
    node.same_lanes_as = position;
    node.may_be_empty = true;

    // By uniform branches alone, a node gets all the lanes of the one before it, or is not entered.
    const plan_node& first = nodes[sources[position].front()];
    if (!shapes_.is_divergent_join(*node.block) && all_of(sources[position], [&](unsigned source) {
          const plan_node& before = nodes[source];
          return !before.varying_choice && before.same_lanes_as == first.same_lanes_as &&
                 plan_region::next_after(before, position) == position;
        })) {
      node.same_lanes_as = first.same_lanes_as;
      node.may_be_empty = any_of(sources[position], [&](unsigned source) {
        const plan_node& before = nodes[source]; // a loop and a uniform branch are entered only with lanes
        return before.may_be_empty && before.successors.size() == 1 && !before.loop;
      });
      continue;
    }
    for (unsigned above = 0; above < position; ++above)
      if (meeting[above] == position && dominators_.dominates(nodes[above].block, node.block)) {
        node.same_lanes_as = nodes[above].same_lanes_as;
        node.may_be_empty = nodes[above].may_be_empty || !prepared_.leaving.empty();
        break;
      }
  }
}

} // namespace ferry::compiler
