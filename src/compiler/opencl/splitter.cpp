#include "compiler/opencl/splitter.hpp"

#include <llvm/ADT/PostOrderIterator.h>

namespace ferry::compiler::opencl {

void splitter::run() {
  SmallVector<Instruction*> old;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function_))
    for (Instruction& instruction : *block)
      if (!is_left_alone(instruction) &&
          (is_split(instruction.getType()) ||
           any_of(instruction.operands(), [&](Value* operand) { return is_split(operand->getType()); })))
        old.push_back(&instruction);

  for (Instruction* instruction : old) {
    build.SetInsertPoint(instruction);
    parts result = split_any(*instruction);
    if (is_split(instruction->getType()))
      parts_[instruction] = std::move(result);
    else if (!instruction->use_empty())
      instruction->replaceAllUsesWith(result.front());
  }
  for (Instruction* instruction : old)
    if (auto* phi = dyn_cast<PHINode>(instruction))
      for (const Use& incoming : phi->incoming_values())
        for (auto [part, value] : zip_equal(parts_of(phi), parts_of(incoming)))
          cast<PHINode>(part)->addIncoming(value, phi->getIncomingBlock(incoming));

  for (Instruction* instruction : old) instruction->dropAllReferences();
  for (Instruction* instruction : old) instruction->eraseFromParent();
}

parts splitter::split_any(Instruction& instruction) {
  parts result;
  auto* choice = dyn_cast<SelectInst>(&instruction);
  if (isa<PHINode>(instruction)) {
    for (Value* zero : zeros(instruction.getType()))
      result.push_back(build.CreatePHI(zero->getType(), instruction.getNumOperands()));
  } else if (isa<FreezeInst>(instruction)) {
    for (Value* part : parts_of(instruction.getOperand(0))) result.push_back(build.CreateFreeze(part));
  } else if (choice && !is_split(choice->getCondition()->getType())) {
    for (auto [yes, no] : zip_equal(parts_of(choice->getTrueValue()), parts_of(choice->getFalseValue())))
      result.push_back(build.CreateSelect(choice->getCondition(), yes, no));
  } else {
    result = split(instruction);
  }
  return result;
}

parts splitter::parts_of(Value* value) {
  if (!is_split(value->getType())) return {value};
  if (isa<UndefValue>(value)) return zeros(value->getType());
  if (auto* constant = dyn_cast<Constant>(value)) return split_constant(*constant);
  return parts_.at(value);
}

Value* splitter::advance(Value* address, std::uint64_t offset) {
  return offset == 0 ? address : build.CreateInBoundsPtrAdd(address, build.getInt64(offset));
}

Value* splitter::load_part(LoadInst& access, Type* type, std::uint64_t offset) {
  return build.CreateAlignedLoad(type, advance(access.getPointerOperand(), offset),
                                 commonAlignment(access.getAlign(), offset), access.isVolatile());
}

void splitter::store_part(StoreInst& access, Value* value, std::uint64_t offset) {
  build.CreateAlignedStore(value, advance(access.getPointerOperand(), offset),
                           commonAlignment(access.getAlign(), offset), access.isVolatile());
}

} // namespace ferry::compiler::opencl
