#include "compiler/simd/linear_address.hpp"

namespace ferry::compiler {

linear_address::linear_address(Instruction& access) {
  const offsets parts(address_of(access));
  base_ = parts.base;
  constant_ = parts.constant.getZExtValue();
  for (const auto& [index, factor] : parts.terms) add(index, factor.getZExtValue(), 0);
}

void linear_address::add(Value* index, std::uint64_t factor, unsigned depth) {
  auto* operation = dyn_cast<BinaryOperator>(index);
  const auto* number = dyn_cast<ConstantInt>(index);
  const auto* by = operation ? dyn_cast<ConstantInt>(operation->getOperand(1)) : nullptr;
  const auto* disjoint = dyn_cast<PossiblyDisjointInst>(index);
  if (number) {
    constant_ += factor * number->getSExtValue();
  } else if (!operation || !index->getType()->isIntegerTy(64) || depth > 6) {
    terms_[index] += factor;
  } else if (operation->getOpcode() == Instruction::Add || (disjoint && disjoint->isDisjoint())) {
    for (Value* operand : operation->operands()) add(operand, factor, depth + 1);
  } else if (by && operation->getOpcode() == Instruction::Mul) {
    add(operation->getOperand(0), factor * by->getZExtValue(), depth + 1);
  } else if (by && operation->getOpcode() == Instruction::Shl) {
    add(operation->getOperand(0), factor << by->getZExtValue() % 64, depth + 1);
  } else {
    terms_[operation] += factor;
  }
}

std::optional<std::int64_t> linear_address::distance_from(const linear_address& other) const {
  if (base_ != other.base_ || terms_ != other.terms_) return {};
  return static_cast<std::int64_t>(constant_ - other.constant_);
}

} // namespace ferry::compiler
