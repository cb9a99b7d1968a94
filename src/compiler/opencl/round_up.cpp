#include "compiler/opencl/legalize.hpp"

#include <llvm/Transforms/Utils/IntegerDivision.h>

namespace ferry::compiler::opencl {
namespace {

/// The integer type that an instruction computes in, or null.
IntegerType* working_type(const Instruction& instruction) {
  if (isa<BinaryOperator, FPToSIInst, FPToUIInst>(instruction))
    return dyn_cast<IntegerType>(instruction.getType());
  if (isa<ICmpInst, SIToFPInst, UIToFPInst, IntrinsicInst>(instruction) && instruction.getNumOperands() > 0)
    return dyn_cast<IntegerType>(instruction.getOperand(0)->getType());
  return nullptr;
}

/// Does the same in the wider `type`. Null for an unknown intrinsic.
Value* compute_in(IntegerType* type, Instruction& instruction) {
  IRBuilder<> build(&instruction);
  const unsigned opcode = instruction.getOpcode();
  const auto* test = dyn_cast<ICmpInst>(&instruction);
  const bool is_signed =
      test ? test->isSigned()
           : is_signed_division(opcode) || opcode == Instruction::AShr || opcode == Instruction::SIToFP;
  const auto operand = [&](unsigned k) {
    return build.CreateIntCast(instruction.getOperand(k), type, is_signed);
  };
  const auto narrow = [&](Value* result) { return build.CreateTrunc(result, instruction.getType()); };

  if (test) return build.CreateICmp(test->getPredicate(), operand(0), operand(1));
  if (instruction.isBinaryOp())
    return narrow(build.CreateBinOp(Instruction::BinaryOps(opcode), operand(0), operand(1)));
  if (isa<SIToFPInst, UIToFPInst>(instruction))
    return build.CreateCast(Instruction::CastOps(opcode), operand(0), instruction.getType());
  if (instruction.isCast())
    return narrow(build.CreateCast(Instruction::CastOps(opcode), instruction.getOperand(0), type));

  switch (cast<IntrinsicInst>(instruction).getIntrinsicID()) {
  case Intrinsic::ctpop: return narrow(build.CreateUnaryIntrinsic(Intrinsic::ctpop, operand(0)));
  case Intrinsic::ctlz:
    return narrow(build.CreateSub(
        build.CreateBinaryIntrinsic(Intrinsic::ctlz, operand(0), build.getFalse()),
        ConstantInt::get(type, type->getBitWidth() - instruction.getType()->getIntegerBitWidth())));
  default: return nullptr;
  }
}

/// Converts the top 64 bits. The lowest of them stands for all that were dropped, so it rounds only once.
Value* wide_to_real(CastInst& conversion) {
  IRBuilder<> build(&conversion);
  Value* x = conversion.getOperand(0);
  Value* is_negative = isa<SIToFPInst>(conversion) ? build.CreateIsNeg(x) : build.getFalse();
  x = build.CreateSelect(is_negative, build.CreateNeg(x), x);

  Value* high = build.CreateLShr(x, 64);
  Value* dropped = build.CreateSub(ConstantInt::get(x->getType(), x->getType()->getIntegerBitWidth()),
                                   build.CreateBinaryIntrinsic(Intrinsic::ctlz, high, build.getFalse()));
  Value* top = build.CreateLShr(x, dropped);
  Value* is_inexact = build.CreateICmpNE(build.CreateShl(top, dropped), x);
  top = build.CreateOr(build.CreateTrunc(top, build.getInt64Ty()),
                       build.CreateZExt(is_inexact, build.getInt64Ty()));
  Value* result = build.CreateLdexp(build.CreateUIToFP(top, conversion.getType()),
                                    build.CreateTrunc(dropped, build.getInt32Ty()));
  return build.CreateSelect(is_negative, build.CreateFNeg(result), result);
}

/// A number below 2^63 converts directly. A larger one is its significand, shifted left.
Value* real_to_wide(CastInst& conversion) {
  IRBuilder<> build(&conversion);
  Value* x = conversion.getOperand(0);
  Type *wide = conversion.getType(), *real = x->getType();
  const unsigned fraction_bits = real->getFPMantissaWidth() - 1;
  const unsigned bias = APFloat::semanticsMaxExponent(real->getFltSemantics());

  Value* magnitude = build.CreateUnaryIntrinsic(Intrinsic::fabs, x);
  Value* bits =
      build.CreateZExt(build.CreateBitCast(magnitude, build.getIntNTy(real->getScalarSizeInBits())), wide);
  const std::uint64_t one = std::uint64_t{1} << fraction_bits;
  Value* shift =
      build.CreateSub(build.CreateLShr(bits, fraction_bits), ConstantInt::get(wide, bias + fraction_bits));
  Value* large = build.CreateShl(build.CreateOr(build.CreateAnd(bits, one - 1), one), shift);
  return build.CreateSelect(
      build.CreateFCmpOLT(magnitude, ConstantFP::get(real, 0x1p63)),
      build.CreateSExt(build.CreateFPToSI(x, build.getInt64Ty()), wide),
      build.CreateSelect(build.CreateFCmpOLT(x, ConstantFP::get(real, 0)), build.CreateNeg(large), large));
}

void expand_wide(Instruction& instruction) {
  if (isa<SIToFPInst, UIToFPInst>(instruction))
    replace_and_erase(instruction, wide_to_real(cast<CastInst>(instruction)));
  else if (isa<FPToSIInst, FPToUIInst>(instruction) && is_plain_number(instruction.getOperand(0)->getType()))
    replace_and_erase(instruction, real_to_wide(cast<CastInst>(instruction)));
  else if (is_contained({Instruction::UDiv, Instruction::SDiv}, instruction.getOpcode()))
    expandDivision(cast<BinaryOperator>(&instruction));
  else if (instruction.isIntDivRem())
    expandRemainder(cast<BinaryOperator>(&instruction));
}

} // namespace

void round_up_integers(Function& function) {
  for (Instruction* instruction : all_of_type(function)) {
    const IntegerType* type = working_type(*instruction);
    if (!type || (type->isIntegerTy(1) && instruction->isBitwiseLogicOp())) continue;
    const unsigned width = type->getBitWidth(), rounded = width <= 32 ? 32 : alignTo(width, 64);
    if (rounded == width) continue;
    if (Value* result = compute_in(IntegerType::get(function.getContext(), rounded), *instruction))
      replace_and_erase(*instruction, result);
  }
  for (Instruction* instruction : all_of_type(function))
    if (const IntegerType* type = working_type(*instruction); type && type->getBitWidth() > 64)
      expand_wide(*instruction);
}

} // namespace ferry::compiler::opencl
