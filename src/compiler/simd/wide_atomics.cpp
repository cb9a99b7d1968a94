#include "compiler/simd/wide_atomics.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace ferry::compiler {
namespace {

using rmw = AtomicRMWInst;

/// The operand that changes nothing. Null unless operands may be merged in any grouping.
Constant* identity_of(const rmw& update) {
  const rmw::BinOp operation = update.getOperation();
  Type* type = update.getType();
  if (is_contained({rmw::Add, rmw::Sub, rmw::Or, rmw::Xor, rmw::UMax}, operation))
    return Constant::getNullValue(type);
  if (is_contained({rmw::And, rmw::UMin}, operation)) return Constant::getAllOnesValue(type);
  if (operation == rmw::Min)
    return ConstantInt::get(type, APInt::getSignedMaxValue(type->getIntegerBitWidth()));
  if (operation == rmw::Max)
    return ConstantInt::get(type, APInt::getSignedMinValue(type->getIntegerBitWidth()));
  return nullptr;
}

Value* update_integer_once(wide_values& values, rmw& original, Value* address, Value* mask) {
  const rmw::BinOp operation = original.getOperation();

  IRBuilder<>& build = values.build;
  const unsigned lanes = values.lanes;
  Value* nothing = build.CreateVectorSplat(lanes, identity_of(original));
  const auto moved_up = [&](Value* vector, unsigned distance) {
    return build.CreateShuffleVector(nothing, vector, createSequentialMask(lanes - distance, lanes, 0));
  };
  Value* so_far = build.CreateSelect(mask, values.vector(*original.getValOperand()), nothing);
  for (unsigned distance = 1; distance < lanes; distance *= 2)
    so_far = buildAtomicRMWValue(operation == rmw::Sub ? rmw::Add : operation, build, so_far,
                                 moved_up(so_far, distance));

  Value* old = for_each_lane(build, original, {address, build.CreateExtractElement(so_far, lanes - 1)},
                             build.CreateInsertElement(Constant::getNullValue(mask->getType()),
                                                       build.CreateOrReduce(mask), build.getInt32(0)));
  return buildAtomicRMWValue(operation, build, build.CreateShuffleVector(old, SmallVector<int>(lanes, 0)),
                             moved_up(so_far, 1));
}

/// Rounding depends on the order, so the lanes update a copy in turn, and one exchange publishes it.
Value* update_real_once(wide_values& values, rmw& original, Value* address, Value* mask) {
  Value* operands = values.vector(*original.getValOperand());
  Function* helper =
      Function::Create(FunctionType::get(operands->getType(),
                                         {address->getType(), operands->getType(), mask->getType()}, false),
                       GlobalValue::InternalLinkage, "lanes", *values.k.module);
  helper->setDoesNotThrow();
  const auto new_block = [&] { return BasicBlock::Create(helper->getContext(), "", helper); };
  BasicBlock *entry = new_block(), *attempt = new_block(), *done = new_block();
  IRBuilder<> build(entry);
  Type* bits = build.getIntNTy(original.getType()->getPrimitiveSizeInBits());
  Value* copy = build.CreateAlloca(bits);
  build.CreateCondBr(build.CreateOrReduce(helper->getArg(2)), attempt, done);

  build.SetInsertPoint(attempt);
  LoadInst* seen = build.CreateAlignedLoad(bits, helper->getArg(0), original.getAlign());
  seen->setAtomic(AtomicOrdering::Monotonic);
  build.CreateStore(seen, copy);
  const unique_value model(original.clone());
  cast<rmw>(*model).setSyncScopeID(SyncScope::SingleThread);
  Value* old = for_each_lane(build, cast<rmw>(*model), {copy, helper->getArg(1)}, helper->getArg(2));
  Value* exchange =
      build.CreateAtomicCmpXchg(helper->getArg(0), seen, build.CreateLoad(bits, copy), original.getAlign(),
                                original.getOrdering(), AtomicOrdering::Monotonic);
  build.CreateCondBr(build.CreateExtractValue(exchange, 1), done, attempt);

  build.SetInsertPoint(done);
  PHINode* result = build.CreatePHI(old->getType(), 2);
  result->addIncoming(PoisonValue::get(old->getType()), entry);
  result->addIncoming(old, attempt);
  build.CreateRet(result);
  return values.build.CreateCall(helper, {address, operands, mask});
}

} // namespace

bool lanes_combine(const shapes& values, const Instruction& instruction) {
  const auto* update = dyn_cast<rmw>(&instruction);
  return update && !update->isVolatile() && identity_of(*update) &&
         values.uniform(*update->getPointerOperand());
}

Value* emit_atomic_update(wide_values& values, AtomicRMWInst& original, Value* mask) {
  constexpr unsigned min_sharing_lanes = 4;
  Value& pointer = *original.getPointerOperand();
  if (lanes_combine(values.shape, original))
    return update_integer_once(values, original, values.kept(pointer), mask);
  const auto once = identity_of(original) ? update_integer_once : update_real_once;
  if (original.isVolatile() || original.getSyncScopeID() == SyncScope::SingleThread ||
      values.shape.of(pointer).stride != 0 || !(identity_of(original) || original.isFloatingPointOperation()))
    return values.emit_for_each_lane(original, mask);
  if (values.shape.uniform(pointer)) return once(values, original, values.kept(pointer), mask);

  // Only the data can tell whether others hit the address of the first lane.
  IRBuilder<>& build = values.build;
  const auto as_bits = [&](Value* lanes) {
    return build.CreateBitCast(lanes, build.getIntNTy(values.lanes));
  };
  Value* addresses = build.CreateFreeze(values.vector(pointer));
  Value* lane = build.CreateAnd(build.CreateBinaryIntrinsic(Intrinsic::cttz, as_bits(mask), build.getFalse()),
                                values.lanes - 1);
  Value* first = build.CreateExtractElement(addresses, lane);
  Value* sharing =
      build.CreateAnd(mask, build.CreateICmpEQ(addresses, broadcast(build, first, values.lanes)));
  Value* count = build.CreateUnaryIntrinsic(Intrinsic::ctpop, as_bits(sharing));
  sharing = build.CreateSelect(
      build.CreateICmpUGE(count,
                          ConstantInt::get(count->getType(), std::min(min_sharing_lanes, values.lanes))),
      sharing, Constant::getNullValue(mask->getType()));
  Value* shared = when_any_lane(build, sharing, PoisonValue::get(wide_type(original.getType(), values.lanes)),
                                [&] { return once(values, original, first, sharing); });
  return build.CreateSelect(sharing, shared,
                            values.emit_for_each_lane(original, build.CreateXor(mask, sharing)));
}

} // namespace ferry::compiler
