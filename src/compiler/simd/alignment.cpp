#include "compiler/simd/alignment.hpp"

#include "compiler/ir_tools.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace ferry::compiler {
namespace {

/// Copies the computation of `value` to where `build` is. Null if that might trap or read memory.
Value* copy_slice(IRBuilder<>& build, Value* value, DenseMap<Value*, Value*>& copies) {
  if (auto* passed = dyn_cast<Argument>(value))
    return build.GetInsertBlock()->getParent()->getArg(passed->getArgNo());
  auto* original = dyn_cast<Instruction>(value);
  if (!original) return value;
  if (const auto known = copies.find(value); known != copies.end()) return known->second;
  if (original->mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(original)) return nullptr;
  SmallVector<Value*> operands;
  for (Value* operand : original->operands())
    if (!operands.emplace_back(copy_slice(build, operand, copies))) return copies[value] = nullptr;
  Instruction* copy = build.Insert(original->clone());
  for (const auto [position, operand] : enumerate(operands)) copy->setOperand(position, operand);
  copy->dropPoisonGeneratingAnnotations();
  return copies[value] = copy;
}

} // namespace

Function* build_store_phase(Function& step) {
  IRBuilder<> build(step.getContext());
  Function* phase =
      Function::Create(FunctionType::get(build.getInt64Ty(), step.getFunctionType()->params(), false),
                       GlobalValue::InternalLinkage, "phase", step.getParent());
  build.SetInsertPoint(BasicBlock::Create(step.getContext(), "", phase));
  DenseMap<Value*, Value*> copies;
  for (StoreInst* store : all_of_type<StoreInst>(step)) {
    const Type* type = store->getValueOperand()->getType();
    const bool to_frame =
        getUnderlyingObject(store->getPointerOperand(), 0) == argument(step, parameter::frames);
    Value* address =
        type->isVectorTy() && !to_frame ? copy_slice(build, store->getPointerOperand(), copies) : nullptr;
    if (!address) continue;
    const std::uint64_t size = step.getDataLayout().getTypeStoreSize(type->getScalarType());
    build.CreateRet(build.CreateFreeze(
        build.CreateUDiv(build.CreatePtrToInt(address, build.getInt64Ty()), build.getInt64(size))));
    return phase;
  }
  phase->eraseFromParent();
  return nullptr;
}

} // namespace ferry::compiler
