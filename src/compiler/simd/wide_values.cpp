#include "compiler/simd/wide_values.hpp"

#include "compiler/simd/wide_atomics.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

namespace ferry::compiler {

wide_values::wide_values(kernel& owner, const shapes& values, unsigned width)
    : k(owner), shape(values), lanes(width), build(owner.context) {}

Type* wide_values::kept_type(const Value& original) const {
  return shape.of(original).varying ? wide_type(original.getType(), lanes) : original.getType();
}

Value* wide_values::vector(Value& original) {
  const value_shape own = shape.of(original);
  Value* value = kept(original);
  if (own.varying) return value;
  if (own.uniform()) return broadcast(build, value, lanes);
  if (value->getType()->isPointerTy()) {
    const bool near = std::abs(own.stride / 2) < detail::small_limit / lanes / 2;
    return build.CreatePtrAdd(value, lane_steps(build.getIntNTy(near ? 32 : 64), lanes, own.stride));
  }
  return build.CreateAdd(broadcast(build, value, lanes), lane_steps(value->getType(), lanes, own.stride));
}

void wide_values::emit(Instruction& original, Value* mask) {
  define(original, shape.of(original).varying ? emit_vector(original, mask) : emit_scalar(original));
}

Value* wide_values::emit_scalar(Instruction& original) {
  // Lane 0 may hold no item, or one that is elsewhere. So no promise about its value holds, and it must wrap.
  const bool of_lane_zero =
      any_of(original.operands(), [&](const Value* operand) { return !shape.uniform(*operand); });
  if (of_lane_zero && original.getOpcode() == Instruction::Or)
    return build.CreateAdd(kept(*original.getOperand(0)), kept(*original.getOperand(1)));
  Instruction* copy = original.clone();
  for (Use& operand : copy->operands()) operand.set(kept(*operand));
  if (of_lane_zero) copy->dropPoisonGeneratingFlags();
  return build.Insert(copy);
}

Value* wide_values::emit_for_each_lane(Instruction& original, Value* mask) {
  SmallVector<Value*> operands;
  for (Value* operand : original.operands())
    operands.push_back(shape.uniform(*operand) ? kept(*operand) : vector(*operand));
  return for_each_lane(build, original, operands, mask);
}

Value* wide_values::emit_vector(Instruction& original, Value* mask) {
  if (auto* call = dyn_cast<CallInst>(&original)) return emit_call(*call, mask);
  if (auto* update = dyn_cast<AtomicRMWInst>(&original)) return emit_atomic_update(*this, *update, mask);
  if (original.mayReadOrWriteMemory()) return emit_for_each_lane(original, mask);
  if (original.isIntDivRem()) return emit_division(cast<BinaryOperator>(original), mask);
  if (auto* choice = dyn_cast<SelectInst>(&original); choice && choice->getType()->isStructTy())
    return blend(build, vector(*choice->getCondition()), vector(*choice->getTrueValue()),
                 vector(*choice->getFalseValue()));

  Instruction* copy = original.clone();
  copy->dropUnknownNonDebugMetadata();
  copy->mutateType(wide_type(original.getType(), lanes));
  for (Use& operand : copy->operands()) {
    const bool may_stay_scalar =
        isa<GetElementPtrInst>(copy) || (isa<SelectInst>(copy) && operand.getOperandNo() == 0);
    operand.set(may_stay_scalar && shape.uniform(*operand) ? kept(*operand) : vector(*operand));
  }
  return build.Insert(copy);
}

Value* wide_values::emit_call(CallInst& original, Value* mask) {
  const Intrinsic::ID id = original.getIntrinsicID();
  const bool with_overflow = isa<WithOverflowInst>(original);
  bool widens = with_overflow || (isTriviallyVectorizable(id) && !original.getType()->isStructTy());
  SmallVector<Value*> arguments;
  for (const Use& operand : original.args()) {
    const bool scalar = isVectorIntrinsicWithScalarOpAtArg(id, operand.getOperandNo(), nullptr);
    widens &= !scalar || shape.uniform(*operand);
    if (widens) arguments.push_back(scalar ? kept(*operand) : vector(*operand));
  }
  if (widens)
    return build.CreateIntrinsic(wide_type(original.getType(), lanes), id, arguments,
                                 isa<FPMathOperator>(original) ? &original : nullptr);
  // The maths routines' own calls are on their rare paths.
  if (!original.getCalledFunction()->hasFnAttribute(Attribute::Cold))
    k.note(host_name(*original.getCalledFunction()) + " is called lane by lane", k.where(original));
  return emit_for_each_lane(original, mask);
}

/// Exact while the operands have two bits fewer than the real type's significand. A divisor that all lanes
/// share becomes a reciprocal; moving the dividend half a unit from zero keeps its error from crossing a
/// whole number.
Value* wide_values::divide_as_reals(Value* dividend, Value* divisor, Type* real, bool is_signed) {
  const auto convert = [&](Value* value) {
    Type* type = value->getType()->getWithNewType(real);
    return is_signed ? build.CreateSIToFP(value, type) : build.CreateUIToFP(value, type);
  };
  Value *top = convert(dividend), *bottom = convert(divisor), *quotient = nullptr;
  if (divisor->getType()->isVectorTy()) {
    quotient = build.CreateFDiv(top, bottom);
  } else {
    Value* half = ConstantFP::get(top->getType(), 0.5);
    top = build.CreateFAdd(top, is_signed ? build.CreateCopySign(half, top) : half);
    quotient =
        build.CreateFMul(top, broadcast(build, build.CreateFDiv(ConstantFP::get(real, 1), bottom), lanes));
  }
  return is_signed ? build.CreateFPToSI(quotient, dividend->getType())
                   : build.CreateFPToUI(quotient, dividend->getType());
}

/// 64-bit operands are nearly always small, and then divide as doubles. The others go lane by lane.
Value* wide_values::divide_wide(Value* dividend, Value* divisor, Value* mask, bool is_signed) {
  Type* type = dividend->getType();
  Value* divisors = divisor->getType()->isVectorTy() ? divisor : broadcast(build, divisor, lanes);
  Constant* limit = ConstantInt::get(type, std::uint64_t(1) << 49);
  const auto shifted = [&](Value* value) { return is_signed ? build.CreateAdd(value, limit) : value; };
  Value* large =
      build.CreateLogicalAnd(mask, build.CreateICmpUGE(build.CreateOr(shifted(dividend), shifted(divisors)),
                                                       build.CreateShl(limit, 1)));
  Value* quick = divide_as_reals(dividend, divisor, build.getDoubleTy(), true);

  Value* placeholder = PoisonValue::get(type->getScalarType());
  const unique_value model(
      BinaryOperator::Create(is_signed ? Instruction::SDiv : Instruction::UDiv, placeholder, placeholder));
  return when_any_lane(build, large, quick, [&] {
    return build.CreateSelect(
        large, for_each_lane(build, cast<Instruction>(*model), {dividend, divisors}, large), quick);
  });
}

Value* wide_values::emit_division(BinaryOperator& original, Value* mask) {
  Value *dividend = vector(*original.getOperand(0)), *divisor = vector(*original.getOperand(1));
  const unsigned bits = original.getType()->getIntegerBitWidth();
  if (isa<Constant>(original.getOperand(1)) && isSafeToSpeculativelyExecute(&original) && bits <= 32)
    return build.CreateBinOp(original.getOpcode(), dividend, divisor);
  if (bits > 32 && bits != 64) return emit_for_each_lane(original, mask);

  const bool is_signed = is_signed_division(original.getOpcode());
  Value* by = shape.uniform(*original.getOperand(1)) ? kept(*original.getOperand(1)) : divisor;
  Value* quotient =
      bits == 64
          ? divide_wide(dividend, by, mask, is_signed)
          : divide_as_reals(dividend, by, bits <= 16 ? build.getFloatTy() : build.getDoubleTy(), is_signed);
  const bool remainder =
      original.getOpcode() == Instruction::SRem || original.getOpcode() == Instruction::URem;
  return remainder ? build.CreateSub(dividend, build.CreateMul(quotient, divisor)) : quotient;
}

} // namespace ferry::compiler
