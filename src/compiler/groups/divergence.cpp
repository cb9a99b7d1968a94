#include "compiler/groups/divergence.hpp"

#include "compiler/passes/capture_map.hpp"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>

namespace ferry::compiler {

/// The control flow up to the blocks for which `ends` holds, without the blocks that lead to none of them.
class group_divergence::flow {
public:
  flow(const Function& item, function_ref<bool(const BasicBlock&)> ends) {
    const block_set kept = blocks_that_may_reach(item, ends);
    for (const BasicBlock* block : post_order(&item))
      if (kept.contains(block)) nodes_.insert({block, {.number = unsigned(nodes_.size()) + 1}});
    // Bit 0 stands for the one end of all returns.
    for (auto& [block, own] : nodes_) {
      own.passed.resize(nodes_.size() + 1, true);
      if (ends(*block)) continue;
      for (const BasicBlock* next : successors(block))
        if (nodes_.contains(next) && !is_contained(own.next, next)) own.next.push_back(next);
    }
    for (bool changed = true; std::exchange(changed, false);)
      for (auto& [block, own] : nodes_) {
        BitVector passed(own.passed.size(), !own.next.empty());
        for (const BasicBlock* next : own.next) passed &= at(*next).passed;
        passed.set(own.number);
        if (returns(*block)) passed.set(0);
        changed |= std::exchange(own.passed, passed) != passed;
      }
  }

  bool forks(const BasicBlock& block) const { return nodes_.contains(&block) && at(block).next.size() > 1; }

  /// Whether the ways from a fork come together again.
  bool rejoins(const BasicBlock& fork) const { return at(fork).passed.count() > 1; }

  /// The blocks that only some ways from a fork pass. Sets `join` to the first that all pass.
  SetVector<const BasicBlock*> between(const BasicBlock& fork, const BasicBlock*& join) const {
    SetVector<const BasicBlock*> found;
    const auto go_on = [&](const BasicBlock& from) {
      for (const BasicBlock* next : at(from).next)
        if (next != &fork && at(fork).passed[at(*next).number])
          join = next;
        else
          found.insert(next);
    };
    go_on(fork);
    for (unsigned next = 0; next < found.size(); ++next) go_on(*found[next]);
    return found;
  }

private:
  struct node {
    unsigned number = 0;
    SmallVector<const BasicBlock*, 2> next{};
    BitVector passed{}; ///< the blocks on every way from here
  };

  const node& at(const BasicBlock& block) const { return nodes_.find(&block)->second; }

  MapVector<const BasicBlock*, node> nodes_;
};

namespace {

bool is_apart(const Instruction& load, const MDNode* not_written) {
  const MDNode* own = load.getMetadata(LLVMContext::MD_alias_scope);
  return own && not_written && all_of(own->operands(), [&](const MDOperand& scope) {
           return is_contained(not_written->operands(), scope.get());
         });
}

} // namespace

group_divergence::group_divergence(const kernel& k, ArrayRef<stretch> stretches)
    : k_(k), item_(*stretches.front().start->getParent()) {
  find_sources(stretches);
  const flow to_any_point(item_, [](const BasicBlock& block) { return point_at(block) != 0; });
  spread(to_any_point);
  for (const BasicBlock& block : item_)
    if (const BasicBlock* join = nullptr;
        !uniform(*block.getTerminator()) && to_any_point.forks(block) && !to_any_point.rejoins(block))
      in_step_ &= none_of(to_any_point.between(block, join), [&](const BasicBlock* end) {
        return point_at(*end) != 0 && is_lane_point(point_at(*end));
      });
  find_partings();
  if (!in_step_)
    spread(flow(item_, [&](const BasicBlock& block) {
      return point_at(block) != 0 && !is_lane_point(point_at(block));
    }));
}

void group_divergence::find_sources(ArrayRef<stretch> stretches) {
  using enum parameter;
  for (const parameter own : {frames, slot, count, z, y, x}) sources_.push_back(argument(item_, own));
  for (const Instruction& instruction : instructions(item_))
    if (isa<AllocaInst>(instruction) || instruction.isAtomic() || instruction.isVolatile() ||
        (isa<CallBase>(instruction) && instruction.mayReadOrWriteMemory() &&
         !calls(instruction, returned_function) && !calls(instruction, zeros_read_function)))
      sources_.push_back(&instruction);

  // What is read between the same barriers as it may be written, items may see differently. That is a race,
  // and it must not lead them to different barriers unnoticed.
  for (const stretch& one : stretches) {
    if (one.point != 0 && is_lane_point(one.point)) continue;
    SmallVector<memory_access> accesses;
    for (BasicBlock* block : blocks_from(*one.start, [&](unsigned point) { return is_lane_point(point); }))
      if (!is_dead_end(*block))
        for (Instruction& instruction : *block) add_accesses(instruction, accesses);
    SmallPtrSet<const MDNode*, 8> writes;
    for (const memory_access& access : accesses)
      if (access.writes && !isa<AllocaInst>(getUnderlyingObject(*access.pointer, 0)))
        writes.insert(access.instruction->getMetadata(LLVMContext::MD_noalias));
    for (const memory_access& access : accesses)
      if (access.reads &&
          !all_of(writes, [&](const MDNode* apart) { return is_apart(*access.instruction, apart); }))
        sources_.push_back(access.instruction);
  }
}

/// All that only some items compute counts as varying, since they may do so in different turns of a loop.
void group_divergence::spread(const flow& paths) {
  varying_.clear();
  block_set inside;
  for (SmallVector<const Value*> pending = sources_; !pending.empty();) {
    const Value* value = pending.pop_back_val();
    if (!varying_.insert(value).second) continue;
    append_range(pending, value->users());
    const auto* branch = dyn_cast<Instruction>(value);
    if (!branch || !branch->isTerminator() || inside.contains(branch->getParent()) ||
        !paths.forks(*branch->getParent()))
      continue;
    const BasicBlock* join = nullptr;
    for (const BasicBlock* block : paths.between(*branch->getParent(), join))
      if (inside.insert(block).second) append_range(pending, make_pointer_range(*block));
    if (join) append_range(pending, make_pointer_range(join->phis()));
  }
}

void group_divergence::find_partings() {
  const flow paths(item_, [](const BasicBlock& block) { return point_at(block) != 0 || returns(block); });
  for (BasicBlock& block : item_) {
    if (uniform(*block.getTerminator()) || !paths.forks(block) || paths.rejoins(block)) continue;
    partings_.insert(&block);
    if (any_of(blocks_from(block, [&](unsigned point) { return is_lane_point(point); }),
               [](const BasicBlock* end) { return returns(*end); }))
      for (const BasicBlock* next : successors(&block))
        after_return_.insert_range(
            reachable_blocks(*next, [&](const BasicBlock& seen) { return follows_return(seen); }));
  }
}

bool group_divergence::may_part(const stretch& one) const {
  return !in_step_ ||
         any_of(blocks_from(*one.start), [&](const BasicBlock* block) { return partings_.contains(block); });
}

} // namespace ferry::compiler
