#include "compiler/simd/narrow.hpp"

#include "compiler/ir_tools.hpp"
#include "compiler/simd/ranges.hpp"

#include <llvm/ADT/PostOrderIterator.h>

#include <numeric>

namespace ferry::compiler {
namespace {

class narrower {
public:
  narrower(Function& item, const shapes& values) : item_(item), shapes_(values) {}

  void run() {
    SmallVector<Instruction*> varying;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&item_))
      for (Instruction& instruction : *block)
        if (shapes_.of(instruction).varying) varying.push_back(&instruction);
    for (Instruction* instruction : varying) {
      IRBuilder<> build(instruction);
      if (getLoadStorePointerOperand(instruction))
        shorten_address(build, address_of(*instruction));
      else if (Value* narrow = narrowed(build, *instruction))
        instruction->replaceAllUsesWith(narrow);
    }
  }

private:
  struct fit {
    unsigned bits;
    bool is_signed;
  };

  /// The narrowest type that holds all the values, if it is narrower than theirs and at least `least` bits.
  /// Only with `signed_use` may they be negative.
  std::optional<fit> fit_of(ArrayRef<Value*> values, bool signed_use, unsigned least = 8) {
    if (!values[0]->getType()->isIntegerTy()) return {};
    const unsigned own = values[0]->getType()->getIntegerBitWidth();
    ConstantRange range = ConstantRange::getEmpty(own);
    for (const Value* value : values) range = range.unionWith(ranges_.of(*value), ConstantRange::Signed);
    for (unsigned bits = least; bits < own && bits <= 32; bits *= 2) {
      if (range.getMinSignedBits() <= bits && (signed_use || range.isAllNonNegative()))
        return fit{bits, true};
      if (range.getActiveBits() <= bits) return fit{bits, false};
    }
    return {};
  }

  /// The low bits of a value, computed from the low bits of its operands where that is the same.
  Value* low(Value* value, unsigned bits) {
    Type* type = IntegerType::get(item_.getContext(), bits);
    if (value->getType() == type) return value;
    if (Value* known = lows_.lookup({value, bits})) return known;
    auto* instruction = dyn_cast<Instruction>(value);
    IRBuilder<> build(item_.getContext());
    build.SetInsertPoint(instruction
                             ? instruction->getInsertionPointAfterDef().value_or(instruction->getIterator())
                             : item_.getEntryBlock().getFirstInsertionPt());
    Value* result = instruction && value->getType()->getIntegerBitWidth() > bits
                        ? low_of(build, *instruction, bits)
                        : nullptr;
    return lows_[{value, bits}] = result ? result : build.CreateSExtOrTrunc(value, type);
  }

  Value* low_of(IRBuilder<>& build, Instruction& instruction, unsigned bits) {
    const auto operand = [&](unsigned position) { return low(instruction.getOperand(position), bits); };
    switch (instruction.getOpcode()) {
    case Instruction::ZExt:
    case Instruction::SExt:
    case Instruction::Trunc: {
      Value* source = instruction.getOperand(0);
      if (source->getType()->getIntegerBitWidth() >= bits) return operand(0);
      return build.CreateIntCast(source, build.getIntNTy(bits), isa<SExtInst>(instruction));
    }
    case Instruction::Shl:
      if (ranges_.of(*instruction.getOperand(1)).getUnsignedMax().uge(bits)) return nullptr;
      [[fallthrough]];
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul:
    case Instruction::And:
    case Instruction::Or:
    case Instruction::Xor: {
      Value *left = operand(0), *right = operand(1);
      return build.CreateBinOp(cast<BinaryOperator>(instruction).getOpcode(), left, right);
    }
    case Instruction::Select: {
      Value *first = operand(1), *second = operand(2);
      return build.CreateSelect(instruction.getOperand(0), first, second);
    }
    default: return nullptr;
    }
  }

  Value* narrowed(IRBuilder<>& build, Instruction& instruction) {
    Type* type = instruction.getType();
    const SmallVector<Value*, 2> operands(instruction.operands());
    if (isa<TruncInst>(instruction) && type->getIntegerBitWidth() >= 8)
      return low(operands[0], type->getIntegerBitWidth());
    if (auto* comparison = dyn_cast<ICmpInst>(&instruction)) {
      // Extending by the sign keeps the unsigned order too.
      const std::optional<fit> both = fit_of(operands, true);
      return both ? build.CreateICmp(both->is_signed ? comparison->getPredicate()
                                                     : comparison->getUnsignedPredicate(),
                                     low(operands[0], both->bits), low(operands[1], both->bits))
                  : nullptr;
    }
    if (isa<SIToFPInst, UIToFPInst>(instruction)) {
      const std::optional<fit> source = fit_of(operands, isa<SIToFPInst>(instruction), 32);
      return source && source->is_signed ? build.CreateSIToFP(low(operands[0], 32), type) : nullptr;
    }
    if (auto* extreme = dyn_cast<MinMaxIntrinsic>(&instruction)) {
      const std::optional<fit> both = fit_of({operands[0], operands[1]}, extreme->isSigned());
      if (!both) return nullptr;
      const bool least = ICmpInst::isLT(extreme->getPredicate());
      const Intrinsic::ID kind = both->is_signed ? least ? Intrinsic::smin : Intrinsic::smax
                                 : least         ? Intrinsic::umin
                                                 : Intrinsic::umax;
      return build.CreateIntCast(
          build.CreateBinaryIntrinsic(kind, low(operands[0], both->bits), low(operands[1], both->bits)), type,
          both->is_signed);
    }
    if (instruction.isIntDivRem() || instruction.getOpcode() == Instruction::LShr ||
        instruction.getOpcode() == Instruction::AShr)
      return narrowed_quotient(build, cast<BinaryOperator>(instruction));
    return nullptr;
  }

  Value* narrowed_quotient(IRBuilder<>& build, BinaryOperator& operation) {
    Value *left = operation.getOperand(0), *right = operation.getOperand(1);
    const bool was_signed =
        is_signed_division(operation.getOpcode()) || operation.getOpcode() == Instruction::AShr;
    const std::optional<fit> both = fit_of({left, right}, was_signed, 16);
    // The narrower type's lowest value must not be divided by -1.
    if (!both || (operation.isShift() ? ranges_.of(*right).getUnsignedMax().uge(both->bits)
                                      : ranges_.of(*right).contains(
                                            APInt::getAllOnes(right->getType()->getIntegerBitWidth()))))
      return nullptr;
    const bool is_signed =
        both->is_signed && !(ranges_.of(*left).isAllNonNegative() && ranges_.of(*right).isAllNonNegative());
    const bool remainder =
        operation.getOpcode() == Instruction::SRem || operation.getOpcode() == Instruction::URem;
    const Instruction::BinaryOps opcode = operation.isShift()
                                              ? is_signed ? Instruction::AShr : Instruction::LShr
                                          : remainder ? is_signed ? Instruction::SRem : Instruction::URem
                                          : is_signed ? Instruction::SDiv
                                                      : Instruction::UDiv;
    return build.CreateIntCast(build.CreateBinOp(opcode, low(left, both->bits), low(right, both->bits)),
                               operation.getType(), is_signed);
  }

  static bool is_small_object(const Value& base) {
    if (const auto* passed = dyn_cast<Argument>(&base)) return passed->hasAttribute(small_attribute);
    const auto* global = dyn_cast<GlobalVariable>(&base);
    return isa<AllocaInst>(base) || (global && global->hasInitializer());
  }

  /// An access that happens lies inside its object, so the low 32 bits of its offset are all of it.
  void shorten_address(IRBuilder<>& build, Use& address) {
    if (!shapes_.of(*address).varying) return;
    const auto [base, terms, constant] = offsets(address);
    if (!is_small_object(*base) || !shapes_.uniform(*base)) return;

    std::int64_t scale = std::gcd<std::int64_t>(8, constant.getSExtValue());
    for (const auto& [index, factor] : terms) scale = std::gcd(scale, factor.getSExtValue());
    Value* offset = build.getInt(constant.sdiv(scale).trunc(32));
    for (const auto& [index, factor] : terms) {
      Value* part = low(index, 32);
      offset = build.CreateAdd(
          factor == scale ? part : build.CreateMul(part, build.getInt(factor.sdiv(scale).trunc(32))), offset);
    }
    address.set(build.CreateGEP(ArrayType::get(build.getInt8Ty(), scale), base, offset));
  }

  Function& item_;
  const shapes& shapes_;
  value_ranges ranges_;
  DenseMap<std::pair<Value*, unsigned>, Value*> lows_;
};

} // namespace

void narrow_integers(Function& item, const shapes& values) { narrower(item, values).run(); }

} // namespace ferry::compiler
