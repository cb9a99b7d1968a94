#include "compiler/ir_tools.hpp"

#include "common/embedded_ir.hpp"
#include "compiler/kernel.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace ferry::compiler {
namespace {

/// Grows `found` backwards over the edges, by the predecessors that `joins` accepts.
template <class Joins>
block_set grow_backwards(const Function& function, function_ref<bool(const BasicBlock&)> seed, Joins joins) {
  block_set found;
  SmallVector<const BasicBlock*> pending;
  for (const BasicBlock& block : function)
    if (seed(block) && found.insert(&block).second) pending.push_back(&block);
  while (!pending.empty())
    for (const BasicBlock* before : predecessors(pending.pop_back_val()))
      if (joins(*before, found) && found.insert(before).second) pending.push_back(before);
  return found;
}

} // namespace

StringRef host_name(const Value& symbol) {
  StringRef name = symbol.getName();
  return name.consume_front(embedded_ir::host_prefix) ? name.split('.').second : name;
}

std::optional<unsigned> host_slot(StringRef name) {
  unsigned slot = 0;
  if (!name.consume_front(embedded_ir::host_prefix) || name.consumeInteger(10, slot)) return {};
  return slot;
}

bool calls(const Value& value, StringRef name) {
  const auto* call = dyn_cast<CallBase>(&value);
  return call && call->getCalledFunction() && host_name(*call->getCalledFunction()) == name;
}

bool is_unwind_point(const Value& value) { return calls(value, embedded_ir::unwind_point); }

void erase_call(CallBase& call) {
  if (auto* invoke = dyn_cast<InvokeInst>(&call)) {
    invoke->getUnwindDest()->removePredecessor(invoke->getParent(), /*KeepOneInputPHIs=*/true);
    BranchInst::Create(invoke->getNormalDest(), invoke->getIterator());
  }
  call.eraseFromParent();
}

SmallVector<CallBase*> calls_of(const Module& module, StringRef name) {
  SmallVector<CallBase*> found;
  if (Function* callee = module.getFunction(name))
    for (User* user : callee->users()) found.push_back(cast<CallBase>(user));
  return found;
}

void replace_and_erase(Instruction& old, Value* replacement) {
  if (!old.getType()->isVoidTy()) old.replaceAllUsesWith(replacement);
  old.eraseFromParent();
}

Function* sibling_of(Function& model, const Twine& name) {
  Function* sibling =
      Function::Create(model.getFunctionType(), GlobalValue::InternalLinkage, name, model.getParent());
  sibling->setAttributes(model.getAttributes());
  return sibling;
}

void copy_blocks(Function& from, Function& to, ValueToValueMapTy& values) {
  if (from.hasPersonalityFn()) to.setPersonalityFn(from.getPersonalityFn());
  SmallVector<BasicBlock*> copies;
  for (BasicBlock& block : from)
    values[&block] = copies.emplace_back(CloneBasicBlock(&block, values, "", &to));
  remapInstructionsInBlocks(copies, values);
}

Function* copy_function(Function& function, const Twine& name) {
  ValueToValueMapTy values;
  return copy_function(function, name, values);
}

Function* copy_function(Function& function, const Twine& name, ValueToValueMapTy& values) {
  Function* copy = sibling_of(function, name);
  for (auto [from, to] : zip(function.args(), copy->args())) values[&from] = &to;
  copy_blocks(function, *copy, values);
  return copy;
}

void inline_call(CallBase& call) {
  InlineFunctionInfo info;
  const InlineResult outcome = InlineFunction(call, info, false, nullptr, /*InsertLifetime=*/false);
  if (!outcome.isSuccess())
    throw internal_error(std::string("inlining failed: ") + outcome.getFailureReason());
}

Instruction* insert_rare_branch(Value* condition, Instruction* before, bool ends_item) {
  return SplitBlockAndInsertIfThen(condition, before->getIterator(), ends_item,
                                   MDBuilder(before->getContext()).createUnlikelyBranchWeights());
}

bool is_in_cycle(const BasicBlock& block, function_ref<bool(const BasicBlock&)> blocked) {
  return any_of(successors(&block),
                [&](const BasicBlock* next) { return reachable_blocks(*next, blocked).contains(&block); });
}

block_set reachable_blocks(const BasicBlock& start, function_ref<bool(const BasicBlock&)> blocked) {
  block_set found;
  for (SmallVector<const BasicBlock*> pending{&start}; !pending.empty();) {
    const BasicBlock* block = pending.pop_back_val();
    if (!found.contains(block) && !blocked(*block)) {
      found.insert(block);
      append_range(pending, successors(block));
    }
  }
  return found;
}

block_set blocks_bound_for(const Function& function, function_ref<bool(const BasicBlock&)> seed) {
  return grow_backwards(function, seed, [](const BasicBlock& block, const block_set& found) {
    return all_of(successors(&block), [&](const BasicBlock* next) { return found.contains(next); });
  });
}

block_set blocks_that_may_reach(const Function& function, function_ref<bool(const BasicBlock&)> goal) {
  return grow_backwards(function, goal, [](const BasicBlock&, const block_set&) { return true; });
}

Value* division_traps(IRBuilderBase& build, Instruction::BinaryOps opcode, Value* dividend, Value* divisor) {
  Type* type = divisor->getType();
  Value* by_zero = build.CreateIsNull(divisor);
  if (!is_signed_division(opcode)) return by_zero;
  Constant* lowest = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
  return build.CreateOr(by_zero, build.CreateAnd(build.CreateICmpEQ(divisor, Constant::getAllOnesValue(type)),
                                                 build.CreateICmpEQ(dividend, lowest)));
}

void make_division_harmless(IRBuilderBase& build, BinaryOperator& division) {
  Value *dividend = build.CreateFreeze(division.getOperand(0)),
        *divisor = build.CreateFreeze(division.getOperand(1));
  division.setOperand(0, dividend);
  division.setOperand(1, build.CreateSelect(division_traps(build, division.getOpcode(), dividend, divisor),
                                            ConstantInt::get(division.getType(), 1), divisor));
  division.dropPoisonGeneratingFlags();
}

offsets::offsets(const Use& address) : base(address) {
  const DataLayout& layout = cast<Instruction>(address.getUser())->getDataLayout();
  for (; auto* step = dyn_cast<GEPOperator>(base); base = step->getPointerOperand())
    step->collectOffset(layout, 64, terms, constant);
}

Constant* fold_value(Value& value, DenseMap<const Value*, Constant*>& known, bool first_turn) {
  if (auto* constant = dyn_cast<Constant>(&value)) return constant;
  const auto [entry, added] = known.try_emplace(&value);
  auto* instruction = dyn_cast<Instruction>(&value);
  if (!added || !instruction || instruction->mayReadOrWriteMemory() || (isa<PHINode>(value) && !first_turn))
    return entry->second;
  SmallVector<Constant*> operands;
  for (Value* operand : instruction->operands()) {
    operands.push_back(fold_value(*operand, known, first_turn));
    if (isa<PHINode>(value) && operands.back() && !isa<UndefValue>(operands.back()))
      return known[&value] = operands.back();
  }
  if (isa<PHINode>(value) || is_contained(operands, nullptr)) return nullptr;
  return known[&value] = ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout());
}

SmallPtrSet<const Value*, 32> dependents(ArrayRef<const Value*> sources,
                                         function_ref<bool(const Instruction&)> stop) {
  SmallPtrSet<const Value*, 32> found(sources.begin(), sources.end());
  for (SmallVector<const Value*> pending(sources); !pending.empty();)
    for (const User* user : pending.pop_back_val()->users())
      if (!(stop && stop(*cast<Instruction>(user))) && found.insert(user).second) pending.push_back(user);
  return found;
}

} // namespace ferry::compiler
