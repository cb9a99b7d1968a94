#include "compiler/simd/shapes.hpp"

#include "compiler/passes/private_memory.hpp"
#include "compiler/passes/safepoints.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>

namespace ferry::compiler {
namespace {

constexpr value_shape varying{true, 0};

/// Strides wrap as their values do.
value_shape strided(std::uint64_t stride, const Type* type) {
  const unsigned bits = type->isPointerTy() ? 64 : type->getScalarSizeInBits();
  return bits > 64 || bits == 1 ? varying : value_shape{false, SignExtend64(stride, bits)};
}

} // namespace

shapes::shapes(Function& item, const interleaving& units) : item_(item), units_(units) {
  for (const parameter counted : {parameter::x, parameter::slot})
    known_[argument(item, counted)] = {false, 1};
  propagate();
}

value_shape shapes::of(const Value& value) const { return known_.lookup(&value); }

const AllocaInst* shapes::interleaved(const Value& pointer) const {
  const auto* address = dyn_cast<GetElementPtrInst>(&pointer);
  const auto* variable = dyn_cast<AllocaInst>(address ? address->getPointerOperand() : &pointer);
  return variable && units_.contains(variable) ? variable : nullptr;
}

void shapes::propagate() {
  const ReversePostOrderTraversal<Function*> order(&item_);
  for (bool changed = true; std::exchange(changed, false);)
    for (const BasicBlock* block : order)
      for (const Instruction& instruction : *block) {
        const value_shape found = derive(instruction);
        const auto [entry, added] = known_.try_emplace(&instruction, found);
        if (!added && (entry->second == found || entry->second.varying)) continue;
        if (!added) entry->second = varying;
        changed = true;
      }
}

value_shape shapes::derive(const Instruction& instruction) const {
  if (const auto* phi = dyn_cast<PHINode>(&instruction)) return of_phi(*phi);
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction))
    return {false, units_.contains(variable) ? 0 : static_cast<std::int64_t>(private_size(*variable))};
  if (calls(instruction, safepoint_function)) return {};
  if (instruction.isAtomic() || instruction.isVolatile())
    return isa<FenceInst>(instruction) ? value_shape{} : varying;
  if (const Value* pointer = getLoadStorePointerOperand(&instruction); pointer && interleaved(*pointer))
    return varying;
  if (all_of(instruction.operands(), [&](const Value* operand) { return uniform(*operand); })) return {};
  if (const auto* address = dyn_cast<GetElementPtrInst>(&instruction)) return of_address(*address);
  return of_arithmetic(instruction);
}

value_shape shapes::of_arithmetic(const Instruction& operation) const {
  if (any_of(operation.operands(), [&](const Value* operand) { return of(*operand).varying; }))
    return varying;
  const auto stride = [&](unsigned operand) {
    return static_cast<std::uint64_t>(of(*operation.getOperand(operand)).stride);
  };
  const auto* constant = operation.isBinaryOp() ? dyn_cast<ConstantInt>(operation.getOperand(1)) : nullptr;
  const Type* type = operation.getType();
  switch (operation.getOpcode()) {
  case Instruction::Or:
    if (!cast<PossiblyDisjointInst>(operation).isDisjoint()) return varying;
    [[fallthrough]];
  case Instruction::Add: return strided(stride(0) + stride(1), type);
  case Instruction::Sub: return strided(stride(0) - stride(1), type);
  case Instruction::Mul: return constant ? strided(stride(0) * constant->getZExtValue(), type) : varying;
  case Instruction::Shl:
    return constant ? strided(stride(0) << constant->getZExtValue() % 64, type) : varying;
  case Instruction::Xor: // a subtraction from the constant, if that has all the operand's bits
    return constant && MaskedValueIsZero(operation.getOperand(0), ~constant->getValue(),
                                         operation.getDataLayout())
               ? strided(-stride(0), type)
               : varying;
  case Instruction::IntToPtr:
    if (!operation.getOperand(0)->getType()->isIntegerTy(64)) return varying;
    [[fallthrough]];
  case Instruction::Trunc:
  case Instruction::PtrToInt:
  case Instruction::Freeze: return strided(stride(0), type);
  case Instruction::Select: return stride(1) == stride(2) ? strided(stride(1), type) : varying;
  case Instruction::ICmp:
    return cast<ICmpInst>(operation).isEquality() && stride(0) == stride(1) ? value_shape{} : varying;
  default: return varying;
  }
}

value_shape shapes::of_address(const GetElementPtrInst& address) const {
  const value_shape base = of(*address.getPointerOperand());
  auto stride = static_cast<std::uint64_t>(base.stride);
  for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step) {
    const value_shape index = of(*step.getOperand());
    if (index.uniform()) continue;
    if (index.varying || !step.getOperand()->getType()->isIntegerTy(64)) return varying;
    stride +=
        static_cast<std::uint64_t>(index.stride) * step.getSequentialElementStride(address.getDataLayout());
  }
  return base.varying ? varying : strided(stride, address.getType());
}

value_shape shapes::of_phi(const PHINode& phi) const {
  if (is_divergent_join(*phi.getParent())) return varying;
  std::optional<value_shape> common;
  for (const Value* incoming : phi.incoming_values()) {
    // What comes round a loop is not known yet on the first visit.
    if (isa<UndefValue>(incoming) || (isa<Instruction>(incoming) && !known_.contains(incoming))) continue;
    if (common && *common != of(*incoming)) return varying;
    common = of(*incoming);
  }
  return common.value_or(value_shape{});
}

} // namespace ferry::compiler
