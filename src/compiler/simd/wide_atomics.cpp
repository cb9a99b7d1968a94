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

} // namespace

bool lanes_combine(const shapes& values, const Instruction& instruction) {
  const auto* update = dyn_cast<rmw>(&instruction);
  return update && !update->isVolatile() && identity_of(*update) &&
         values.uniform(*update->getPointerOperand());
}

Value* emit_combined_update(wide_values& values, AtomicRMWInst& original, Value* mask) {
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

  Value* old = for_each_lane(
      build, original,
      {values.kept(*original.getPointerOperand()), build.CreateExtractElement(so_far, lanes - 1)},
      build.CreateInsertElement(Constant::getNullValue(mask->getType()), build.CreateOrReduce(mask),
                                build.getInt32(0)));
  return buildAtomicRMWValue(operation, build, build.CreateShuffleVector(old, SmallVector<int>(lanes, 0)),
                             moved_up(so_far, 1));
}

} // namespace ferry::compiler
