#include "compiler/passes/races.hpp"

#include "compiler/groups/calls.hpp"
#include "compiler/passes/checks.hpp"
#include "compiler/passes/exits.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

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
  /// Finds races among the items that differ only in `indices`.
  race_finder(Function& item, bool grouped, ArrayRef<parameter> indices)
      : item_(item), completing_(blocks_that_may_reach(item, returns)) {
    SmallVector<const Value*> sources{argument(item, parameter::out)};
    for (const parameter index : indices) sources.push_back(argument(item, index));
    differing_ = dependents(sources);
    if (grouped)
      sources.push_back(argument(item, parameter::in)); // a lone group may well agree on what is there
    for (const Instruction& instruction : instructions(item)) {
      const bool synchronizes = instruction.isAtomic() || instruction.isVolatile() ||
                                is_meeting(instruction) ||
                                (isa<CallBase>(instruction) && needs_host(instruction));
      if (synchronizes && completing_.contains(instruction.getParent())) locks_.push_back(&instruction);
      if (synchronizes || isa<PHINode, AllocaInst, LandingPadInst>(instruction))
        sources.push_back(&instruction);
    }
    per_item_ = dependents(sources);
  }

  /// Every item makes the store, with values that differ or build on each other.
  bool races(const StoreInst& store) const {
    return is_shared(store) && (differing_.contains(store.getValueOperand()) || builds_on_itself(store)) &&
           all_items_or_none(*store.getParent()) && !may_be_locked(store);
  }

  /// The store loses updates if two items make it, as in `if (...) ++count` or `if (v > best) best = v`.
  bool may_race(const StoreInst& store) const {
    if (!is_shared(store) || !completing_.contains(store.getParent())) return false;
    const auto reads_it = [&](const LoadInst* load) {
      return same_expression(load->getPointerOperand(), store.getPointerOperand()) &&
             isPotentiallyReachable(load, &store);
    };
    return (builds_on_itself(store) || (differing_.contains(store.getValueOperand()) &&
                                        any_of(all_of_type<LoadInst>(item_), reads_it))) &&
           none_of(locks_, [&](const Instruction* lock) {
             return isPotentiallyReachable(lock, &store) || isPotentiallyReachable(&store, lock);
           });
  }

private:
  bool is_shared(const StoreInst& store) const {
    return store.isSimple() && !per_item_.contains(store.getPointerOperand());
  }

  static bool builds_on_itself(const StoreInst& store) {
    SmallPtrSet<const Value*, 16> seen;
    return reads(store.getValueOperand(), store.getPointerOperand(), seen);
  }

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
  SmallPtrSet<const Value*, 32> differing_; ///< computed from the indices
  SmallPtrSet<const Value*, 32> per_item_;  ///< not known to be the same for all
};

} // namespace

void make_bit_writes_atomic(kernel& k) {
  for (Function& assign : *k.module) {
    // std::_Bit_reference::operator=(bool). Its object is the address of a word, then a mask.
    if (assign.isDeclaration() || !assign.getName().starts_with("_ZNSt14_Bit_referenceaSEb")) continue;
    assign.deleteBody();
    IRBuilder<> build(BasicBlock::Create(k.context, "", &assign));
    Value* word = build.CreateLoad(build.getPtrTy(), assign.getArg(0));
    Value* mask =
        build.CreateLoad(build.getInt64Ty(), build.CreatePtrAdd(assign.getArg(0), build.getInt64(8)));
    Value* before = build.CreateLoad(build.getInt64Ty(), word); // only this item changes its bit
    Value* differs = build.CreateXor(build.CreateIsNotNull(build.CreateAnd(before, mask)), assign.getArg(1));
    build.SetInsertPoint(
        SplitBlockAndInsertIfThen(differs, build.CreateRet(assign.getArg(0))->getIterator(), false));
    build.CreateAtomicRMW(AtomicRMWInst::Xor, word, mask, {}, AtomicOrdering::Monotonic);
  }
}

void reject_plain_races(kernel& k) {
  using detail::race_kind;
  using enum parameter;
  const bool grouped = k.request.facts.grouped;
  const race_finder in_launch(*k.item, grouped, {z, y, x, group_z, group_y, group_x}),
      in_row(*k.item, grouped, x);
  SmallVector<std::pair<StoreInst*, race_kind>> found;
  for (StoreInst* store : all_of_type<StoreInst>(*k.item))
    if (in_launch.races(*store))
      found.emplace_back(store, race_kind::all_items);
    else if (!grouped && in_row.races(*store))
      found.emplace_back(store, race_kind::all_of_row);
    else if (in_launch.may_race(*store))
      found.emplace_back(store, race_kind::some_items);

  for (const auto& [store, kind] : found) {
    IRBuilder<> build(store);
    Value* address = store->getPointerOperand();
    const std::string global = isa<GlobalVariable>(address) ? demangle(host_name(*address)) : "";
    call_failure(build, "ferry_fail_race",
                 {address, build.CreateGlobalString(global), build.getInt32(static_cast<int>(kind))});
  }
  locate_checks(k, *k.item, true);
}

} // namespace ferry::compiler
