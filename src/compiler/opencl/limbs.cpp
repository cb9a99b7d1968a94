// The lowest limb comes first, and the unused bits of the last one are zero.
#include "compiler/opencl/legalize.hpp"
#include "compiler/opencl/splitter.hpp"

namespace ferry::compiler::opencl {
namespace {

constexpr unsigned limb_bits = 64, limb_bytes = 8;

unsigned limbs_in(const Type* type) { return divideCeil(type->getIntegerBitWidth(), limb_bits); }
unsigned unused_bits(const Type* type) { return limbs_in(type) * limb_bits - type->getIntegerBitWidth(); }

class integer_splitter final : public splitter {
public:
  using splitter::splitter;

private:
  bool is_split(Type* type) const override {
    return type->isIntegerTy() && !type->isIntegerTy(1) && !is_plain_number(type);
  }

  parts split_constant(Constant& constant) override {
    const auto* number = dyn_cast<ConstantInt>(&constant);
    if (!number) throw beyond_device("an integer that is made from an address");
    parts result;
    for (const std::uint64_t word : ArrayRef(number->getValue().getRawData(), limbs_in(number->getType())))
      result.push_back(build.getInt64(word));
    return result;
  }

  parts split(Instruction& instruction) override {
    const auto operand = [&](unsigned k) { return parts_of(instruction.getOperand(k)); };
    switch (const unsigned opcode = instruction.getOpcode()) {
    case Instruction::Load: return load(cast<LoadInst>(instruction));
    case Instruction::Store: store(cast<StoreInst>(instruction)); return {};
    case Instruction::BitCast:
      if (instruction.getType() != instruction.getOperand(0)->getType()) give_up(instruction);
      return operand(0);
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::SExt: return resize(cast<CastInst>(instruction));
    case Instruction::Add: return add(operand(0), operand(1), build.getInt64(0));
    case Instruction::Sub: return add(operand(0), invert(operand(1)), build.getInt64(1));
    case Instruction::Mul: return multiply(operand(0), operand(1));
    case Instruction::Shl:
    case Instruction::LShr:
    case Instruction::AShr: return shift(opcode, operand(0), operand(1)[0]);
    case Instruction::ICmp:
      return {compare(cast<ICmpInst>(instruction).getPredicate(), operand(0), operand(1))};
    case Instruction::And:
    case Instruction::Or:
    case Instruction::Xor: {
      parts result;
      for (auto [a, b] : zip_equal(operand(0), operand(1)))
        result.push_back(build.CreateBinOp(Instruction::BinaryOps(opcode), a, b));
      return result;
    }
    default: return count_bits(instruction);
    }
  }

  Value* widen(Value* value) { return build.CreateZExt(value, build.getInt64Ty()); }

  /// The parts of the value of `type` that has these low limbs.
  parts fit(parts limbs, Type* type) {
    limbs.truncate(limbs_in(type));
    if (!is_split(type)) return {build.CreateTrunc(limbs[0], type)};
    limbs.back() = build.CreateAnd(limbs.back(), ~std::uint64_t{0} >> unused_bits(type));
    return limbs;
  }

  parts resize(CastInst& conversion) {
    parts limbs = parts_of(conversion.getOperand(0));
    Value* fill = build.getInt64(0);
    limbs.back() = widen(limbs.back());
    if (isa<SExtInst>(conversion)) {
      const unsigned unused = unused_bits(conversion.getSrcTy());
      limbs.back() = build.CreateAShr(build.CreateShl(limbs.back(), unused), unused);
      fill = build.CreateAShr(limbs.back(), limb_bits - 1);
    }
    limbs.resize(limbs_in(conversion.getType()), fill);
    return fit(limbs, conversion.getType());
  }

  /// Calls `visit(offset, type)` for pieces of 8, 4, 2 and 1 bytes that cover an integer in memory.
  void for_each_piece(const Type* type, function_ref<void(unsigned, Type*)> visit) {
    const unsigned size = divideCeil(type->getIntegerBitWidth(), 8);
    for (unsigned offset = 0, bytes = 0; offset < size; offset += bytes) {
      bytes = std::min(limb_bytes, bit_floor(size - offset));
      visit(offset, build.getIntNTy(bytes * 8));
    }
  }

  parts load(LoadInst& access) {
    parts limbs = zeros(access.getType());
    for_each_piece(access.getType(), [&](unsigned offset, Type* piece) {
      Value*& limb = limbs[offset / limb_bytes];
      limb = build.CreateOr(
          limb, build.CreateShl(widen(load_part(access, piece, offset)), offset % limb_bytes * 8));
    });
    return fit(limbs, access.getType());
  }

  void store(StoreInst& access) {
    const parts limbs = parts_of(access.getValueOperand());
    for_each_piece(access.getValueOperand()->getType(), [&](unsigned offset, Type* piece) {
      Value* bits = build.CreateLShr(limbs[offset / limb_bytes], offset % limb_bytes * 8);
      store_part(access, build.CreateTrunc(bits, piece), offset);
    });
  }

  parts invert(parts limbs) {
    for (Value*& limb : limbs) limb = build.CreateNot(limb);
    return limbs;
  }

  /// Adds `term` to `sum`, and what overflows to `carry`.
  void accumulate(Value*& sum, Value* term, Value*& carry) {
    sum = build.CreateAdd(sum, term);
    carry = build.CreateAdd(carry, widen(build.CreateICmpULT(sum, term)));
  }

  parts add(parts sum, const parts& terms, Value* carry) {
    for (auto [limb, term] : zip_equal(sum, terms)) {
      Value* carried = std::exchange(carry, build.getInt64(0));
      accumulate(limb, term, carry);
      accumulate(limb, carried, carry);
    }
    return sum;
  }

  Value* multiply_high(Value* a, Value* b) {
    Module& module = *build.GetInsertBlock()->getModule();
    auto* callee = cast<Function>(
        module.getOrInsertFunction(high_product, a->getType(), a->getType(), b->getType()).getCallee());
    callee->setDoesNotAccessMemory();
    callee->setDoesNotThrow();
    callee->setWillReturn();
    return build.CreateCall(callee, {a, b});
  }

  parts multiply(const parts& a, const parts& b) {
    parts product(a.size(), build.getInt64(0));
    for (unsigned i = 0; i < a.size(); ++i) {
      Value* carry = build.getInt64(0);
      for (unsigned j = 0; i + j < a.size(); ++j) {
        Value* carried = std::exchange(carry, multiply_high(a[i], b[j]));
        accumulate(product[i + j], build.CreateMul(a[i], b[j]), carry);
        accumulate(product[i + j], carried, carry);
      }
    }
    return product;
  }

  /// By whole limbs, one bit of the amount at a time, and then within them.
  parts shift(unsigned opcode, parts limbs, Value* amount) {
    const bool left = opcode == Instruction::Shl;
    Value* fill =
        opcode == Instruction::AShr ? build.CreateAShr(limbs.back(), limb_bits - 1) : build.getInt64(0);
    if (left) std::ranges::reverse(limbs);
    const auto at = [&](unsigned k) { return k < limbs.size() ? limbs[k] : fill; };
    for (unsigned step = 1; step < limbs.size(); step *= 2) {
      Value* moves = build.CreateIsNotNull(build.CreateAnd(amount, step * limb_bits));
      for (unsigned k = 0; k < limbs.size(); ++k)
        limbs[k] = build.CreateSelect(moves, at(k + step), limbs[k]);
    }
    Value* bits = build.CreateAnd(amount, limb_bits - 1);
    const auto forth = left ? Instruction::Shl : Instruction::LShr,
               back = left ? Instruction::LShr : Instruction::Shl;
    for (unsigned k = 0; k < limbs.size(); ++k) {
      Value* entering = build.CreateBinOp(back, build.CreateBinOp(back, at(k + 1), build.getInt64(1)),
                                          build.CreateXor(bits, limb_bits - 1));
      limbs[k] = build.CreateOr(build.CreateBinOp(forth, limbs[k], bits), entering);
    }
    if (left) std::ranges::reverse(limbs);
    return limbs;
  }

  /// The highest limb that differs decides.
  Value* compare(ICmpInst::Predicate predicate, const parts& a, const parts& b) {
    Value* result = nullptr;
    for (unsigned k = 0; k < a.size(); ++k) {
      Value* here = build.CreateICmp(
          k + 1 == a.size() ? predicate : ICmpInst::getUnsignedPredicate(predicate), a[k], b[k]);
      result = result ? build.CreateSelect(build.CreateICmpEQ(a[k], b[k]), result, here) : here;
    }
    return result;
  }

  parts count_bits(Instruction& instruction) {
    const auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || !is_contained({Intrinsic::ctpop, Intrinsic::ctlz}, call->getIntrinsicID()))
      give_up(instruction);
    parts result = zeros(call->getType());
    Value*& count = result[0];
    for (Value* limb : parts_of(call->getArgOperand(0))) {
      if (call->getIntrinsicID() == Intrinsic::ctpop)
        count = build.CreateAdd(count, build.CreateUnaryIntrinsic(Intrinsic::ctpop, limb));
      else
        count = build.CreateAdd(build.CreateSelect(build.CreateIsNull(limb), count, build.getInt64(0)),
                                build.CreateBinaryIntrinsic(Intrinsic::ctlz, limb, build.getFalse()));
    }
    return result;
  }
};

/// An i1 takes a byte in memory.
void store_truth_as_bytes(Function& function) {
  for (Instruction* access : all_of_type(function)) {
    if (!isa<LoadInst, StoreInst>(access) || !getLoadStoreType(access)->isIntegerTy(1)) continue;
    IRBuilder<> build(access);
    if (auto* load = dyn_cast<LoadInst>(access))
      replace_and_erase(*load,
                        build.CreateTrunc(build.CreateLoad(build.getInt8Ty(), load->getPointerOperand(),
                                                           load->isVolatile()),
                                          load->getType()));
    else
      access->setOperand(0, build.CreateZExt(access->getOperand(0), build.getInt8Ty()));
  }
}

} // namespace

void split_integers(Function& function) {
  store_truth_as_bytes(function);
  integer_splitter(function).run();
}

} // namespace ferry::compiler::opencl
