#include "compiler/passes/private_memory.hpp"

#include <llvm/Analysis/Utils/Local.h>

namespace ferry::compiler {

namespace {

std::uint64_t exact_size(const AllocaInst& variable) {
  return variable.getAllocationSize(variable.getDataLayout()).value_or(TypeSize::getZero());
}

} // namespace

std::uint64_t private_size(const AllocaInst& variable) {
  return alignTo(exact_size(variable), variable.getAlign());
}

private_memory::private_memory(AllocaInst& of) : variable(of), size(exact_size(of)) {
  pointers_.insert(&variable);
  for (unsigned next = 0; next < pointers_.size(); ++next)
    for (const Use& use : pointers_[next]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst, PHINode, SelectInst>(user))
        pointers_.insert(user);
      else if (isa<LoadInst, MemIntrinsic>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1))
        accesses_.insert(user);
      else if (!isa<ICmpInst>(user))
        movable_ = false;
    }
  for (Value* pointer : drop_begin(pointers_))
    for (const Value* source : cast<Instruction>(pointer)->operands())
      if (source->getType()->isPointerTy() && !contains(source) && !isa<UndefValue>(source)) movable_ = false;
}

Value* private_memory::offset_of(Value* pointer) {
  Type* type = Type::getInt64Ty(variable.getContext());
  if (pointer == &variable || isa<UndefValue>(pointer)) return ConstantInt::get(type, 0);
  if (Value* known = offsets_.lookup(pointer)) return known;

  IRBuilder<> build(cast<Instruction>(pointer));
  if (auto* phi = dyn_cast<PHINode>(pointer)) {
    PHINode* merged = build.CreatePHI(type, phi->getNumIncomingValues());
    offsets_[pointer] = merged;
    for (unsigned k = 0; k < phi->getNumIncomingValues(); ++k)
      merged->addIncoming(offset_of(phi->getIncomingValue(k)), phi->getIncomingBlock(k));
    return merged;
  }
  Value* offset = nullptr;
  if (auto* choice = dyn_cast<SelectInst>(pointer)) {
    Value *first = offset_of(choice->getTrueValue()), *second = offset_of(choice->getFalseValue());
    offset = build.CreateSelect(choice->getCondition(), first, second);
  } else {
    auto* step = cast<GetElementPtrInst>(pointer);
    Value* base = offset_of(step->getPointerOperand());
    offset = build.CreateAdd(base, emitGEPOffset(&build, variable.getDataLayout(), step, true));
  }
  return offsets_[pointer] = offset;
}

} // namespace ferry::compiler
