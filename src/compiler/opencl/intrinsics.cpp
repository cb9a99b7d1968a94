// Everything here works on vectors and on integers of any width.
#include "compiler/opencl/legalize.hpp"

#include <llvm/Transforms/Utils/LoopUtils.h>

#include <cmath>

namespace ferry::compiler::opencl {
namespace {

unsigned width_of(const Value* value) { return value->getType()->getScalarSizeInBits(); }
Constant* like(const Value* model, std::uint64_t value) { return ConstantInt::get(model->getType(), value); }
Constant* like(const Value* model, const APInt& value) { return ConstantInt::get(model->getType(), value); }

Value* bits_of(IRBuilderBase& build, Value* real) {
  return build.CreateBitCast(real, real->getType()->getWithNewType(build.getIntNTy(width_of(real))));
}

/// Reverses the order of the groups of `unit` bits.
Value* reverse(IRBuilderBase& build, Value* x, unsigned unit) {
  const unsigned width = width_of(x), whole = bit_ceil(width);
  Value* result = build.CreateZExt(x, x->getType()->getWithNewBitWidth(whole));
  for (unsigned step = unit; step < whole; step *= 2) {
    Constant* low = like(result, APInt::getSplat(whole, APInt::getLowBitsSet(2 * step, step)));
    result = build.CreateOr(build.CreateShl(build.CreateAnd(result, low), step),
                            build.CreateAnd(build.CreateLShr(result, step), low));
  }
  return build.CreateTrunc(build.CreateLShr(result, whole - width), x->getType());
}

/// Shifts in two steps, since one by the whole width is undefined.
Value* funnel_shift(IRBuilderBase& build, bool left, Value* high, Value* low, Value* amount) {
  const unsigned width = width_of(high);
  amount = isPowerOf2_32(width) ? build.CreateAnd(amount, width - 1)
                                : build.CreateURem(amount, like(amount, width));
  Value* rest = build.CreateSub(like(amount, width - 1), amount);
  return left
             ? build.CreateOr(build.CreateShl(high, amount), build.CreateLShr(build.CreateLShr(low, 1), rest))
             : build.CreateOr(build.CreateShl(build.CreateShl(high, 1), rest), build.CreateLShr(low, amount));
}

Value* overflows(IRBuilderBase& build, const BinaryOpIntrinsic& call, Value* result) {
  Value *a = call.getLHS(), *b = call.getRHS();
  const bool adds = call.getBinaryOp() == Instruction::Add;
  if (call.getBinaryOp() == Instruction::Mul) {
    const auto widen = [&](Value* x) {
      return build.CreateIntCast(x, x->getType()->getExtendedType(), call.isSigned());
    };
    return build.CreateICmpNE(build.CreateMul(widen(a), widen(b)), widen(result));
  }
  if (!call.isSigned()) return adds ? build.CreateICmpULT(result, a) : build.CreateICmpULT(a, b);
  return build.CreateIsNeg(
      build.CreateAnd(build.CreateXor(result, a), build.CreateXor(adds ? result : a, b)));
}

/// The end of the signed range on the side of `x`.
Value* signed_limit(IRBuilderBase& build, Value* x) {
  return build.CreateXor(build.CreateAShr(x, width_of(x) - 1),
                         like(x, APInt::getSignedMaxValue(width_of(x))));
}

Value* checked_arithmetic(IRBuilderBase& build, const BinaryOpIntrinsic& call) {
  Value* result = build.CreateBinOp(call.getBinaryOp(), call.getLHS(), call.getRHS());
  Value* overflow = overflows(build, call, result);
  if (isa<WithOverflowInst>(call))
    return build.CreateInsertValue(build.CreateInsertValue(PoisonValue::get(call.getType()), result, 0),
                                   overflow, 1);
  Value* limit = call.isSigned()                          ? signed_limit(build, call.getLHS())
                 : call.getBinaryOp() == Instruction::Add ? Constant::getAllOnesValue(call.getType())
                                                          : like(result, 0);
  return build.CreateSelect(overflow, limit, result);
}

Value* saturating_shift(IRBuilderBase& build, bool is_signed, Value* x, Value* amount) {
  Value* result = build.CreateShl(x, amount);
  Value* back = is_signed ? build.CreateAShr(result, amount) : build.CreateLShr(result, amount);
  return build.CreateSelect(build.CreateICmpEQ(back, x), result,
                            is_signed ? signed_limit(build, x) : Constant::getAllOnesValue(x->getType()));
}

Value* saturating_conversion(IRBuilderBase& build, bool is_signed, Value* x, Type* type) {
  const int width = int(type->getScalarSizeInBits());
  const APInt lowest = is_signed ? APInt::getSignedMinValue(width) : APInt::getZero(width);
  const double bound = std::ldexp(1.0, is_signed ? width - 1 : width);
  Value* result = is_signed ? build.CreateFPToSI(x, type) : build.CreateFPToUI(x, type);
  result = build.CreateSelect(build.CreateFCmpOLE(x, ConstantFP::get(x->getType(), is_signed ? -bound : 0)),
                              like(result, lowest), result);
  result = build.CreateSelect(build.CreateFCmpOGE(x, ConstantFP::get(x->getType(), bound)),
                              like(result, ~lowest), result);
  return build.CreateSelect(build.CreateFCmpUNO(x, x), like(result, 0), result);
}

/// Each class is a range of bit patterns.
Value* is_in_classes(IRBuilderBase& build, Value* x, unsigned classes) {
  const fltSemantics& format = x->getType()->getScalarType()->getFltSemantics();
  const APInt zero = APInt::getZero(width_of(x)), sign = APInt::getSignMask(width_of(x));
  const APInt normal = APFloat::getSmallestNormalized(format).bitcastToAPInt();
  const APInt infinity = APFloat::getInf(format).bitcastToAPInt(),
              quiet = APFloat::getQNaN(format).bitcastToAPInt();
  const std::tuple<FPClassTest, APInt, APInt> ranges[] = {
      {fcZero, zero, zero + 1},        {fcSubnormal, zero + 1, normal}, {fcNormal, normal, infinity},
      {fcInf, infinity, infinity + 1}, {fcSNan, infinity + 1, quiet},   {fcQNan, quiet, sign}};

  Value* bits = bits_of(build, x);
  Value* result = ConstantInt::getFalse(CmpInst::makeCmpResultType(x->getType()));
  for (const auto& [both, first, end] : ranges) {
    const unsigned wanted = classes & both;
    if (wanted == 0) continue;
    Value* tested = wanted == both          ? build.CreateAnd(bits, ~sign)
                    : (wanted & fcNegative) ? build.CreateXor(bits, sign)
                                            : bits;
    result = build.CreateOr(
        result, build.CreateICmpULT(build.CreateSub(tested, like(bits, first)), like(bits, end - first)));
  }
  return result;
}

/// Unlike OpenCL's fmin and fmax, these put -0 below +0.
Value* ordered_extreme(IRBuilderBase& build, bool least, bool nan_wins, Value* a, Value* b) {
  Value* merged =
      build.CreateBinOp(least ? Instruction::Or : Instruction::And, bits_of(build, a), bits_of(build, b));
  Value* result = build.CreateSelect(least ? build.CreateFCmpOLT(a, b) : build.CreateFCmpOGT(a, b), a, b);
  result = build.CreateSelect(build.CreateFCmpOEQ(a, b), build.CreateBitCast(merged, a->getType()), result);
  return build.CreateSelect(nan_wins ? build.CreateFCmpUNO(a, a) : build.CreateFCmpUNO(b, b), a, result);
}

Value* reduce_in_order(IRBuilderBase& build, const IntrinsicInst& call) {
  Value* vector = call.getArgOperand(call.arg_size() - 1);
  Value* result = call.arg_size() == 2 ? call.getArgOperand(0) : nullptr;
  const Intrinsic::ID id = call.getIntrinsicID();
  for (unsigned k = 0; k < cast<FixedVectorType>(vector->getType())->getNumElements(); ++k) {
    Value* element = build.CreateExtractElement(vector, k);
    if (!result)
      result = element;
    else if (id == Intrinsic::vector_reduce_fminimum || id == Intrinsic::vector_reduce_fmaximum)
      result = ordered_extreme(build, id == Intrinsic::vector_reduce_fminimum, true, result, element);
    else if (const unsigned opcode = getArithmeticReductionInstruction(id); Instruction::isBinaryOp(opcode))
      result = build.CreateBinOp(Instruction::BinaryOps(opcode), result, element);
    else
      result = build.CreateBinaryIntrinsic(getMinMaxReductionIntrinsicOp(id), result, element);
  }
  return result;
}

/// Null for an intrinsic that stays.
Value* expansion_of(IntrinsicInst& call, const detail::gpu_spec& spec) {
  IRBuilder<> build(&call);
  const auto argument = [&](unsigned k) { return k < call.arg_size() ? call.getArgOperand(k) : nullptr; };
  Value *a = argument(0), *b = argument(1), *c = argument(2);
  Type* type = call.getType();
  if (const auto* arithmetic = dyn_cast<BinaryOpIntrinsic>(&call))
    return checked_arithmetic(build, *arithmetic);
  if (const auto* extreme = dyn_cast<MinMaxIntrinsic>(&call))
    return build.CreateSelect(build.CreateICmp(extreme->getPredicate(), a, b), a, b);
  if (const auto* order = dyn_cast<CmpIntrinsic>(&call))
    return build.CreateSub(build.CreateZExt(build.CreateICmp(order->getGTPredicate(), a, b), type),
                           build.CreateZExt(build.CreateICmp(order->getLTPredicate(), a, b), type));
  if (call.getCalledFunction()->getName().starts_with("llvm.vector.reduce."))
    return reduce_in_order(build, call);

  using namespace Intrinsic;
  switch (const ID id = call.getIntrinsicID()) {
  case expect:
  case expect_with_probability:
  case arithmetic_fence:
  case Intrinsic::canonicalize:
  case launder_invariant_group:
  case strip_invariant_group: return a;
  case is_constant: return build.getFalse();
  case Intrinsic::abs: return build.CreateSelect(build.CreateIsNeg(a), build.CreateNeg(a), a);
  case cttz:
    return build.CreateUnaryIntrinsic(ctpop,
                                      build.CreateAnd(build.CreateNot(a), build.CreateSub(a, like(a, 1))));
  case bswap: return reverse(build, a, 8);
  case bitreverse: return reverse(build, a, 1);
  case fshl:
  case fshr: return funnel_shift(build, id == fshl, a, b, c);
  case sshl_sat:
  case ushl_sat: return saturating_shift(build, id == sshl_sat, a, b);
  case fptosi_sat:
  case fptoui_sat: return saturating_conversion(build, id == fptosi_sat, a, type);
  case is_fpclass: return is_in_classes(build, a, cast<ConstantInt>(b)->getZExtValue());
  case Intrinsic::minimum:
  case Intrinsic::maximum: return ordered_extreme(build, id == Intrinsic::minimum, true, a, b);
  case Intrinsic::minimumnum:
  case Intrinsic::maximumnum: return ordered_extreme(build, id == Intrinsic::minimumnum, false, a, b);
  case fmuladd: return spec.has_fma ? build.CreateFMA(a, b, c) : build.CreateFAdd(build.CreateFMul(a, b), c);
  case Intrinsic::nearbyint:
  case Intrinsic::roundeven: return build.CreateUnaryIntrinsic(Intrinsic::rint, a);
  case Intrinsic::lrint:
  case Intrinsic::llrint: return build.CreateFPToSI(build.CreateUnaryIntrinsic(Intrinsic::rint, a), type);
  case Intrinsic::lround:
  case Intrinsic::llround: return build.CreateFPToSI(build.CreateUnaryIntrinsic(Intrinsic::round, a), type);
  case ptrmask:
    return build.CreatePtrAdd(
        a, build.CreateNeg(build.CreateAnd(build.CreatePtrToInt(a, b->getType()), build.CreateNot(b))));
  default: return nullptr;
  }
}

/// OpenCL cannot trap. The dead end that follows a trap becomes a return.
bool does_nothing(const IntrinsicInst& call) {
  using namespace Intrinsic;
  return is_contained({assume, lifetime_start, lifetime_end, invariant_start, invariant_end,
                       experimental_noalias_scope_decl, prefetch, sideeffect, donothing, fake_use,
                       var_annotation, stacksave, stackrestore, trap, debugtrap, ubsantrap},
                      call.getIntrinsicID());
}

} // namespace

std::optional<builtin> builtin_for(const Instruction& instruction) {
  if (instruction.getOpcode() == Instruction::FRem) return builtin{"fmod", 29, 2};
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call) return std::nullopt;
  if (call->getCalledOperand()->getName() == high_product) return builtin{"mul_hi", 203, 2};
  switch (call->getIntrinsicID()) {
  case Intrinsic::ceil: return builtin{"ceil", 12, 1};
  case Intrinsic::copysign: return builtin{"copysign", 13, 2};
  case Intrinsic::ctlz: return builtin{"clz", 151, 1};
  case Intrinsic::ctpop: return builtin{"popcount", 166, 1};
  case Intrinsic::fabs: return builtin{"fabs", 23, 1};
  case Intrinsic::floor: return builtin{"floor", 25, 1};
  case Intrinsic::fma: return builtin{"fma", 26, 3};
  case Intrinsic::maxnum: return builtin{"fmax", 27, 2};
  case Intrinsic::minnum: return builtin{"fmin", 28, 2};
  case Intrinsic::rint: return builtin{"rint", 53, 1};
  case Intrinsic::round: return builtin{"round", 55, 1};
  case Intrinsic::sqrt: return builtin{"sqrt", 61, 1};
  case Intrinsic::trunc: return builtin{"trunc", 66, 1};
  case Intrinsic::ldexp:
    if (width_of(call->getArgOperand(1)) == 32) return builtin{"ldexp", 34, 2};
    return std::nullopt;
  default: return std::nullopt;
  }
}

void expand_intrinsics(Function& function, const detail::gpu_spec& spec) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (IntrinsicInst* call : all_of_type<IntrinsicInst>(function)) {
      if (does_nothing(*call)) {
        if (!call->use_empty()) call->replaceAllUsesWith(PoisonValue::get(call->getType()));
        call->eraseFromParent();
      } else if (Value* expansion = expansion_of(*call, spec)) {
        replace_and_erase(*call, expansion);
        changed = true;
      }
    }
  }
}

} // namespace ferry::compiler::opencl
