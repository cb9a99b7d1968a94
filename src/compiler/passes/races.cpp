#include "compiler/passes/races.hpp"

#include "compiler/passes/checks.hpp"
#include "compiler/passes/exits.hpp"

#include <llvm/Analysis/CFG.h>

namespace ferry::compiler {
namespace {

/// Whether the two are computed in the same way, though perhaps loaded at different times.
bool same_expression(const Value* a, const Value* b, unsigned depth = 0) {
  if (a == b) return true;
  const auto *left = dyn_cast<Instruction>(a), *right = dyn_cast<Instruction>(b);
  return left && right && depth < 8 && left->isSameOperationAs(right) &&
         all_of(
             zip(left->operands(), right->operands()),
             [&](const auto& pair) {
               return same_expression(std::get<0>(pair), std::get<1>(pair), depth + 1);
             });
}

class race_finder {
public:
  explicit race_finder(Function& item) : item_(item), completing_(blocks_that_may_reach(item, returns)) {
    SmallVector<const Value*> sources{argument(item, parameter::z), argument(item, parameter::y),
                                      argument(item, parameter::x), argument(item, parameter::out)};
    for (const Instruction& instruction : instructions(item)) {
      const bool synchronizes = instruction.isAtomic() || instruction.isVolatile() ||
                                (isa<CallBase>(instruction) && needs_host(instruction));
      if (synchronizes && completing_.contains(instruction.getParent())) locks_.push_back(&instruction);
      if (synchronizes || isa<PHINode, AllocaInst, LandingPadInst>(instruction))
        sources.push_back(&instruction);
    }
    per_item_ = dependents(sources);
  }

  bool races(const StoreInst& store) const {
    if (!store.isSimple() || per_item_.contains(store.getPointerOperand())) return false;
    SmallPtrSet<const Value*, 16> seen;
    return (per_item_.contains(store.getValueOperand()) ||
            reads(store.getValueOperand(), store.getPointerOperand(), seen)) &&
           all_items_or_none(*store.getParent()) && !may_be_locked(store);
  }

private:
  static bool reads(const Value* value, const Value* address, SmallPtrSet<const Value*, 16>& seen) {
    const auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || !seen.insert(value).second) return false;
    if (const auto* load = dyn_cast<LoadInst>(value))
      return same_expression(load->getPointerOperand(), address);
    return any_of(instruction->operands(),
                  [&](const Value* operand) { return reads(operand, address, seen); });
  }

  /// False if a branch that items may take differently decides whether one that completes runs `block`.
  bool all_items_or_none(const BasicBlock& block) const {
    if (!completing_.contains(&block)) return false;
    const auto is_block = [&](const BasicBlock& other) { return &other == &block; };
    const block_set leading = blocks_that_may_reach(item_, is_block);
    return none_of(reachable_blocks(item_.getEntryBlock(), is_block), [&](const BasicBlock* before) {
      const auto choices =
          count_if(successors(before), [&](const BasicBlock* next) { return completing_.contains(next); });
      return choices > 1 && leading.contains(before) && per_item_.contains(before->getTerminator()) &&
             any_of(reachable_blocks(*before, is_block),
                    [](const BasicBlock* after) { return returns(*after); });
    });
  }

  bool may_be_locked(const StoreInst& store) const {
    return any_of(locks_, [&](const Instruction* lock) { return isPotentiallyReachable(lock, &store); }) &&
           any_of(locks_, [&](const Instruction* lock) { return isPotentiallyReachable(&store, lock); });
  }

  Function& item_;
  block_set completing_;
  SmallVector<const Instruction*> locks_;
  SmallPtrSet<const Value*, 32> per_item_;
};

} // namespace

void reject_plain_races(kernel& k) {
  SmallVector<StoreInst*, 32> stores = all_of_type<StoreInst>(*k.item);
  const race_finder finder(*k.item);
  erase_if(stores, [&](const StoreInst* store) { return !finder.races(*store); });
  for (StoreInst* store : stores) {
    IRBuilder<> build(store);
    call_failure(build, "ferry_fail_race", store->getPointerOperand());
  }
  locate_checks(k, *k.item, true);
}

} // namespace ferry::compiler
