#include "compiler/passes/scalars.hpp"

#include "compiler/ir_tools.hpp"

namespace ferry::compiler {
namespace {

/// LLVM's scalarizer leaves casts between a vector and a scalar alone.
void split_cast(BitCastInst& cast) {
  auto* from = dyn_cast<FixedVectorType>(cast.getSrcTy());
  auto* to = dyn_cast<FixedVectorType>(cast.getDestTy());
  if (!from == !to) return;
  IRBuilder<> build(&cast);
  FixedVectorType* vector = from ? from : to;
  const unsigned bits = vector->getScalarSizeInBits();
  Type *whole = build.getIntNTy(bits * vector->getNumElements()), *piece = build.getIntNTy(bits);
  Value* source = from ? cast.getOperand(0) : build.CreateBitCast(cast.getOperand(0), whole);
  Value* result = Constant::getNullValue(from ? whole : vector);
  for (std::uint64_t k = 0; k < vector->getNumElements(); ++k) {
    if (from) {
      Value* part = build.CreateBitCast(build.CreateFreeze(build.CreateExtractElement(source, k)), piece);
      result = build.CreateOr(result, build.CreateShl(build.CreateZExt(part, whole), k * bits));
    } else {
      Value* part = build.CreateTrunc(build.CreateLShr(source, k * bits), piece);
      result = build.CreateInsertElement(result, build.CreateBitCast(part, vector->getElementType()), k);
    }
  }
  replace_and_erase(cast, build.CreateBitCast(result, cast.getDestTy()));
}

bool uses_vectors(const Instruction& instruction) {
  return any_of(instruction.operands(),
                [](const Value* operand) { return operand->getType()->isVectorTy(); });
}

} // namespace

void split_short_vectors(kernel& k, Function& item) {
  if (none_of(instructions(item), uses_vectors)) return;
  for (BitCastInst* cast : all_of_type<BitCastInst>(item)) split_cast(*cast);
  k.passes.run(item, "scalarizer<load-store>,dce");
}

} // namespace ferry::compiler
