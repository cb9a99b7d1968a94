#include "compiler/simd/ranges.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

namespace ferry::compiler {

ConstantRange value_ranges::of(const Value& value) {
  // A phi that depends on itself meets the full range here.
  const auto [entry, added] = known_.try_emplace(&value, value.getType()->getIntegerBitWidth(), true);
  if (!added) return entry->second;
  ConstantRange range = compute(value);
  known_.insert_or_assign(&value, range);
  return range;
}

ConstantRange value_ranges::compute(const Value& value) {
  const unsigned bits = value.getType()->getIntegerBitWidth();
  if (const auto* binary = dyn_cast<BinaryOperator>(&value)) {
    const ConstantRange left = of(*binary->getOperand(0)), right = of(*binary->getOperand(1));
    if (const auto* wrapping = dyn_cast<OverflowingBinaryOperator>(binary))
      return left.overflowingBinaryOp(binary->getOpcode(), right, wrapping->getNoWrapKind());
    return left.binaryOp(binary->getOpcode(), right);
  }
  if (const auto* cast = dyn_cast<CastInst>(&value); cast && cast->getSrcTy()->isIntegerTy())
    return of(*cast->getOperand(0)).castOp(cast->getOpcode(), bits);
  if (const auto* choice = dyn_cast<SelectInst>(&value))
    return of(*choice->getTrueValue()).unionWith(of(*choice->getFalseValue()), ConstantRange::Signed);
  if (const auto* phi = dyn_cast<PHINode>(&value)) {
    ConstantRange range = ConstantRange::getEmpty(bits);
    for (const Value* incoming : phi->incoming_values())
      range = range.unionWith(of(*incoming), ConstantRange::Signed);
    return range;
  }
  if (const auto* call = dyn_cast<IntrinsicInst>(&value);
      call && ConstantRange::isIntrinsicSupported(call->getIntrinsicID())) {
    SmallVector<ConstantRange, 2> operands;
    for (const Value* operand : call->args()) operands.push_back(of(*operand));
    return ConstantRange::intrinsic(call->getIntrinsicID(), operands);
  }
  if (const auto* parameter = dyn_cast<Argument>(&value))
    return parameter->getRange().value_or(ConstantRange::getFull(bits));
  return computeConstantRange(&value, true);
}

} // namespace ferry::compiler
