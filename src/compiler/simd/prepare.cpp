#include "compiler/simd/prepare.hpp"

#include "compiler/passes/private_memory.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

namespace ferry::compiler {
namespace {

constexpr std::uint64_t max_unrolled_units = 16;
constexpr unsigned max_tested_cases = 8;

/// Lanes take all cases at once, so a row of tests does less than LLVM's search tree.
void lower_short_switch(SwitchInst& choice) {
  if (choice.getNumCases() > max_tested_cases) return;
  while (choice.getNumCases() > 0) {
    const auto first = choice.case_begin();
    BasicBlock *test = choice.getParent(), *target = first->getCaseSuccessor();
    BasicBlock* rest = SplitBlock(test, choice.getIterator());
    for (PHINode& phi : target->phis()) phi.setIncomingBlock(phi.getBasicBlockIndex(rest), test);
    test->getTerminator()->eraseFromParent();
    IRBuilder<> build(test);
    build.CreateCondBr(build.CreateICmpEQ(choice.getCondition(), first->getCaseValue()), target, rest);
    choice.removeCase(first);
  }
  BranchInst::Create(choice.getDefaultDest(), choice.getParent());
  choice.eraseFromParent();
}

/// Gives each block that ends in `unreachable` one predecessor, which branches on a condition.
void separate_dead_ends(Function& item) {
  SmallVector<BasicBlock*> pending;
  for (BasicBlock& block : item)
    if (is_dead_end(block)) pending.push_back(&block);
  while (!pending.empty()) {
    BasicBlock* block = pending.pop_back_val();
    while (block->hasNPredecessorsOrMore(2)) {
      BasicBlock* from = *pred_begin(block);
      ValueToValueMapTy values;
      BasicBlock* copy = CloneBasicBlock(block, values, "", &item);
      for (PHINode& phi : block->phis()) {
        cast<Instruction>(values[&phi])->eraseFromParent();
        values[&phi] = phi.getIncomingValueForBlock(from);
      }
      remapInstructionsInBlocks({copy}, values);
      block->removePredecessor(from, true);
      from->getTerminator()->setSuccessor(GetSuccessorNumber(from, block), copy);
      pending.push_back(copy);
    }
    FoldSingleEntryPHINodes(block);
    if (BasicBlock* before = block->getSinglePredecessor(); before && MergeBlockIntoPredecessor(block))
      pending.push_back(before);
  }
}

/// The largest piece, up to `limit`, in which the intrinsic can work.
unsigned largest_unit(const MemIntrinsic& operation, unsigned limit) {
  const unsigned zeros =
      computeKnownBits(operation.getLength(), operation.getDataLayout()).countMinTrailingZeros();
  std::uint64_t unit = std::min<std::uint64_t>(limit, operation.getDestAlign().valueOrOne().value());
  if (const auto* copy = dyn_cast<MemTransferInst>(&operation))
    unit = std::min(unit, copy->getSourceAlign().valueOrOne().value());
  return std::min<std::uint64_t>(unit, 1U << std::min(zeros, 3U));
}

bool is_short(const MemIntrinsic& operation, unsigned unit) {
  const auto* length = dyn_cast<ConstantInt>(operation.getLength());
  return length && length->getZExtValue() <= max_unrolled_units * unit;
}

/// Replaces a fill or a copy by loads and stores of `unit` bytes.
void expand(MemIntrinsic& operation, unsigned unit) {
  IRBuilder<> build(&operation);
  Type* type = build.getIntNTy(8 * unit);
  const auto fetch = [&](Value* offset) -> Value* {
    if (auto* copy = dyn_cast<MemTransferInst>(&operation))
      return build.CreateAlignedLoad(type, build.CreatePtrAdd(copy->getRawSource(), offset), Align(unit));
    return build.CreateMul(build.CreateZExt(cast<MemSetInst>(operation).getValue(), type),
                           ConstantInt::get(type, APInt::getSplat(8 * unit, APInt(8, 1))));
  };
  const auto put = [&](Value* value, Value* offset) {
    build.CreateAlignedStore(value, build.CreatePtrAdd(operation.getRawDest(), offset), Align(unit));
  };
  Value* length = build.CreateZExt(operation.getLength(), build.getInt64Ty());
  if (is_short(operation, unit)) {
    SmallVector<Value*> values;
    for (std::uint64_t at = 0; at < cast<ConstantInt>(length)->getZExtValue(); at += unit)
      values.push_back(fetch(build.getInt64(at)));
    for (const auto [position, value] : enumerate(values)) put(value, build.getInt64(position * unit));
  } else {
    Instruction* start = &operation;
    if (!isa<Constant>(length))
      start = SplitBlockAndInsertIfThen(build.CreateIsNotNull(length), start->getIterator(), false);
    build.SetInsertPoint(start);
    const auto [body, index] =
        SplitBlockAndInsertSimpleForLoop(build.CreateLShr(length, Log2_32(unit)), start->getIterator());
    build.SetInsertPoint(body);
    Value* offset = build.CreateMul(index, build.getInt64(unit));
    put(fetch(offset), offset);
  }
  operation.eraseFromParent();
}

/// Replaces a load or a store by several of `unit` bytes.
void split_access(Instruction& access, unsigned unit) {
  IRBuilder<> build(&access);
  Type* type = getLoadStoreType(&access);
  const unsigned bits = access.getDataLayout().getTypeSizeInBits(type);
  Type *whole = build.getIntNTy(bits), *piece = build.getIntNTy(8 * unit);
  auto* store = dyn_cast<StoreInst>(&access);
  Value* value =
      store ? build.CreateBitOrPointerCast(store->getValueOperand(), whole) : ConstantInt::get(whole, 0);
  for (unsigned at = 0; at < bits; at += 8 * unit) {
    Value* address = build.CreatePtrAdd(getLoadStorePointerOperand(&access), build.getInt64(at / 8));
    if (store) {
      build.CreateAlignedStore(build.CreateTrunc(build.CreateLShr(value, at), piece), address, Align(unit));
    } else {
      Value* part = build.CreateFreeze(build.CreateAlignedLoad(piece, address, Align(unit)));
      value = build.CreateOr(value, build.CreateShl(build.CreateZExt(part, whole), at));
    }
  }
  replace_and_erase(access, store ? nullptr : build.CreateBitOrPointerCast(value, type));
}

/// The unit in which a variable can be interleaved, or 0.
unsigned unit_of(const private_memory& memory) {
  if (!memory.movable()) return 0;
  std::uint64_t unit = std::min<std::uint64_t>(8, memory.variable.getAlign().value()), widest = 0;
  for (const Instruction* access : memory.accesses()) {
    if (access->isAtomic() || access->isVolatile()) return 0;
    if (const auto* operation = dyn_cast<MemIntrinsic>(access)) {
      unit = largest_unit(*operation, unit);
      continue;
    }
    const std::uint64_t bits = access->getDataLayout().getTypeSizeInBits(getLoadStoreType(access));
    if (bits < 8 || !isPowerOf2_64(bits)) return 0;
    unit = std::min({unit, bits / 8, getLoadStoreAlignment(access).value()});
    widest = std::max(widest, bits / 8);
  }
  const bool moves_far = any_of(memory.accesses(), [&](const Instruction* access) {
    return isa<MemMoveInst>(access) && !is_short(*cast<MemIntrinsic>(access), unit);
  });
  return moves_far || widest > 2 * unit ? 0 : unit;
}

bool has_lanes(const Type* type) {
  if (const auto* parts = dyn_cast<StructType>(type))
    return all_of(parts->elements(), [](const Type* part) { return !part->isStructTy() && has_lanes(part); });
  return type->isVoidTy() || type->isLabelTy() || type->isPointerTy() || type->isHalfTy() ||
         type->isBFloatTy() || type->isFloatTy() || type->isDoubleTy() ||
         (type->isIntegerTy() && type->getIntegerBitWidth() <= 128);
}

std::string find_obstacle(kernel& k, Function& item) {
  for (const Instruction& instruction : instructions(item)) {
    SmallVector<const Type*> types{instruction.getType()};
    for (const Value* operand : instruction.operands()) types.push_back(operand->getType());
    for (const Type* type : types) {
      if (has_lanes(type)) continue;
      std::string name;
      raw_string_ostream(name) << *type;
      return k.where(instruction) + " uses " +
             (type->isFloatingPointTy() ? "long double" : "a value of type " + name) +
             ", which has no vector form";
    }
    if (instruction.isTerminator() && !isa<BranchInst, ReturnInst, UnreachableInst>(instruction))
      return k.where(instruction) + " has a computed jump";
  }
  ReversePostOrderTraversal<const Function*> order(&item);
  if (containsIrreducibleCFG<const BasicBlock*>(order,
                                                k.passes.fresh_analyses().getResult<LoopAnalysis>(item)))
    return "a goto enters a loop in its middle";
  return {};
}

} // namespace

void lay_out_private_memory(Function& item, interleaving& units) {
  MapVector<MemIntrinsic*, unsigned> operations;
  for (MemIntrinsic* operation : all_of_type<MemIntrinsic>(item))
    if (const unsigned unit = largest_unit(*operation, 8);
        is_short(*operation, unit) && !operation->isVolatile())
      operations[operation] = unit;
  for (AllocaInst* variable : all_of_type<AllocaInst>(item)) {
    const private_memory memory(*variable);
    const unsigned unit = unit_of(memory);
    if (unit == 0) continue;
    units[variable] = unit;
    // A copy between variables of different units uses the larger, and is split for the other.
    for (Instruction* access : memory.accesses())
      if (auto* operation = dyn_cast<MemIntrinsic>(access))
        operations[operation] = largest_unit(*operation, 8);
  }
  for (const auto& [operation, unit] : operations) expand(*operation, unit);

  for (AllocaInst* variable : all_of_type<AllocaInst>(item)) {
    const unsigned unit = units.lookup(variable);
    if (unit == 0) continue;
    const private_memory whole(*variable);
    for (Instruction* access : whole.accesses())
      if (item.getDataLayout().getTypeStoreSize(getLoadStoreType(access)) > unit) split_access(*access, unit);
    private_memory memory(*variable);
    for (Instruction* access : memory.accesses()) {
      Value* offset = memory.offset_of(getLoadStorePointerOperand(access));
      address_of(*access).set(GetElementPtrInst::Create(Type::getInt8Ty(item.getContext()), variable, offset,
                                                        "", access->getIterator()));
    }
  }
}

void lower_switches(kernel& k, Function& item) {
  for (SwitchInst* choice : all_of_type<SwitchInst>(item)) lower_short_switch(*choice);
  k.passes.run(item, "lower-switch");
}

prepared_item prepare_for_widening(kernel& k, Function& item) {
  prepared_item prepared;
  for (IntrinsicInst* hint : all_of_type<IntrinsicInst>(item))
    if (hint->getType()->isVoidTy() &&
        (hint->isAssumeLikeIntrinsic() || hint->getIntrinsicID() == Intrinsic::prefetch))
      hint->eraseFromParent();
  lower_switches(k, item);
  k.passes.run(item, "adce");
  for (BasicBlock& block : item)
    if (auto* branch = dyn_cast<BranchInst>(block.getTerminator());
        branch && branch->isConditional() && all_equal(successors(branch)))
      ConstantFoldTerminator(&block);
  removeUnreachableBlocks(item);
  prepared.obstacle = find_obstacle(k, item);
  if (!prepared.obstacle.empty()) return prepared;

  separate_dead_ends(item);
  for (const BasicBlock& block : item)
    if (is_dead_end(block) && !block.isEntryBlock()) prepared.leaving.insert(&block);
  lay_out_private_memory(item, prepared.units);
  k.passes.run(item, "loop-simplify,lcssa,dce");
  return prepared;
}

} // namespace ferry::compiler
