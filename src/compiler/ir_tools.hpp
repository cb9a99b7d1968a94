// Small things that several passes need.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <optional>

namespace ferry::compiler {

using namespace llvm;

using block_set = SmallPtrSet<const BasicBlock*, 32>;

/// On a function that only computes its result, and may be called once for each lane.
inline constexpr const char* per_lane_attribute = "ferry-per-lane";

/// On a function whose calls a later pass replaces.
inline constexpr const char* marker_attribute = "ferry-marker";

/// On a call that may lead back to its caller.
inline constexpr const char* recursive_attribute = "ferry-recursive";

/// The symbol's name on the host, without the prefix that keeps LLVM from recognizing it.
StringRef host_name(const Value& symbol);

/// K of a `ferry.host.K.NAME`.
std::optional<unsigned> host_slot(StringRef name);
inline std::optional<unsigned> host_slot(const Value& symbol) { return host_slot(symbol.getName()); }

/// Whether `value` is a call of the function that has this name on the host.
bool calls(const Value& value, StringRef name);

bool is_unwind_point(const Value& value);

/// Erases a call, or an invoke with its edge to the handler.
void erase_call(CallBase& call);

/// A snapshot of the instructions of type `T`, for passes that change them.
template <class T = Instruction>
SmallVector<T*, 32> all_of_type(Function& function) {
  SmallVector<T*, 32> found;
  for (Instruction& instruction : instructions(function))
    if (auto* match = dyn_cast<T>(&instruction)) found.push_back(match);
  return found;
}

/// A snapshot of the calls of the function called `name`.
SmallVector<CallBase*> calls_of(const Module& module, StringRef name);

void replace_and_erase(Instruction& old, Value* replacement);

/// An empty function with the signature and attributes of `model`.
Function* sibling_of(Function& model, const Twine& name);

/// Appends a copy of the blocks of `from` to `to`. `values` must map the arguments.
void copy_blocks(Function& from, Function& to, ValueToValueMapTy& values);

Function* copy_function(Function& function, const Twine& name);
Function* copy_function(Function& function, const Twine& name, ValueToValueMapTy& values);

/// Inlines `call`, which must be possible.
void inline_call(CallBase& call);

/// Makes a block that runs before `before` when `condition` holds, which is rare. Returns its terminator.
Instruction* insert_rare_branch(Value* condition, Instruction* before, bool ends_item);

/// The blocks that can be reached from `start` without entering one for which `blocked` holds.
block_set reachable_blocks(
    const BasicBlock& start,
    function_ref<bool(const BasicBlock&)> blocked = [](const BasicBlock&) { return false; });

/// Whether the block can run again without entering one for which `blocked` holds.
bool is_in_cycle(
    const BasicBlock& block,
    function_ref<bool(const BasicBlock&)> blocked = [](const BasicBlock&) { return false; });

/// The blocks for which `seed` holds, and those whose every path leads to one.
block_set blocks_bound_for(const Function& function, function_ref<bool(const BasicBlock&)> seed);

/// The blocks from which a path leads to one for which `goal` holds.
block_set blocks_that_may_reach(const Function& function, function_ref<bool(const BasicBlock&)> goal);

inline bool returns(const BasicBlock& block) { return isa<ReturnInst>(block.getTerminator()); }

/// Whether an item that enters the block leaves the compiled body there.
inline bool is_dead_end(const BasicBlock& block) { return isa<UnreachableInst>(block.getTerminator()); }

/// Whether a signed or unsigned integer division by `divisor` would trap.
Value* division_traps(IRBuilderBase& build, Instruction::BinaryOps opcode, Value* dividend, Value* divisor);

/// Makes a division that would trap divide by 1.
void make_division_harmless(IRBuilderBase& build, BinaryOperator& division);

inline bool is_signed_division(unsigned opcode) {
  return opcode == Instruction::SDiv || opcode == Instruction::SRem;
}

/// The address operand of a load or a store.
inline Use& address_of(Instruction& access) { return access.getOperandUse(isa<StoreInst>(access) ? 1 : 0); }

/// An address as a base, multiples of indices, and a constant.
struct offsets {
  explicit offsets(const Use& address);

  Value* base;
  SmallMapVector<Value*, APInt, 4> terms;
  APInt constant{64, 0};
};

/// Folds a value, given those in `known`, to which it adds. With `first_turn`, a phi takes the first operand
/// that folds. Null if it does not fold.
Constant* fold_value(Value& value, DenseMap<const Value*, Constant*>& known, bool first_turn);

/// The arguments and instructions that depend on `sources` through their operands.
SmallPtrSet<const Value*, 32> dependents(ArrayRef<const Value*> sources,
                                         function_ref<bool(const Instruction&)> stop = nullptr);

} // namespace ferry::compiler
