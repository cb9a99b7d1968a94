#include "compiler/simd/jam.hpp"

#include "compiler/passes/safepoints.hpp"
#include "compiler/simd/lanes.hpp"

namespace ferry::compiler {
namespace {

/// What each copy needs of its own. The copies' masks meet in `any`, which keeps their control flow one.
SmallPtrSet<const Value*, 32> copied_values(const Function& wide, ArrayRef<jam_step> steps) {
  SmallVector<const Value*> sources;
  for (const jam_step& step : steps) sources.push_back(argument(wide, step.changed));
  for (const Instruction& instruction : instructions(wide))
    if (isa<AllocaInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction) || instruction.isVolatile() ||
        (isa<CallInst>(instruction) && instruction.mayWriteToMemory() &&
         !calls(instruction, safepoint_function)))
      sources.push_back(&instruction);
  return dependents(sources, is_any_lane);
}

} // namespace

bool can_jam(const Function& wide, ArrayRef<jam_step> steps) {
  const auto copied = copied_values(wide, steps);
  return none_of(wide, [&](const BasicBlock& block) { return copied.contains(block.getTerminator()); });
}

void jam(Function& wide, ArrayRef<jam_step> steps, unsigned copies) {
  const auto copied = copied_values(wide, steps);
  const SmallVector<Instruction*, 32> originals = all_of_type(wide);
  DenseMap<const Value*, SmallVector<Value*, 3>> others;

  IRBuilder<> build(&wide.front(), wide.front().begin());
  for (const jam_step& step : steps) {
    Value* first = argument(wide, step.changed);
    for (unsigned copy = 1; copy < copies; ++copy) {
      Value* distance = build.getInt64(step.step * copy);
      if (step.per_row) distance = build.CreateMul(argument(wide, parameter::width), distance);
      others[first].push_back(first->getType()->isPointerTy() ? build.CreatePtrAdd(first, distance)
                                                              : build.CreateAdd(first, distance));
    }
  }
  for (Instruction* original : originals) {
    if (!copied.contains(original)) continue;
    for (Instruction* last = original; others[original].size() + 1 < copies;) {
      Instruction* copy = original->clone();
      copy->insertAfter(last->getIterator());
      others[original].push_back(last = copy);
    }
  }
  for (Instruction* original : originals) {
    if (copied.contains(original)) {
      for (const auto [position, copy] : enumerate(others[original]))
        for (Use& operand : cast<Instruction>(copy)->operands())
          if (copied.contains(operand.get())) operand.set(others.at(operand.get())[position]);
    } else if (is_any_lane(*original) && copied.contains(original->getOperand(0))) {
      build.SetInsertPoint(original);
      Value* mask = original->getOperand(0);
      for (Value* other : others.at(mask)) mask = build.CreateOr(mask, other);
      original->setOperand(0, mask);
    }
  }
}

} // namespace ferry::compiler
