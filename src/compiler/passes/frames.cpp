#include "compiler/passes/frames.hpp"

#include "common/cpu_abi.hpp"
#include "compiler/passes/private_memory.hpp"

#include <llvm/Transforms/Utils/SSAUpdater.h>

namespace ferry::compiler {
namespace {

/// The buffer of frames is aligned to its header; a stricter variable is aligned within its field.
std::uint64_t pinned_size(const AllocaInst& variable) {
  const std::uint64_t alignment = variable.getAlign().value();
  return private_size(variable) + (alignment > detail::frame_header ? alignment : 0);
}

} // namespace

// Columns are aligned by their length, and a lone frame's fields by padding.
std::uint64_t add_field(kernel& k, std::uint64_t size, Align alignment) {
  std::size_t& end = k.result.frame_size;
  if (k.request.gpu) end = alignTo(end, std::min(alignment, Align(detail::frame_header)));
  return std::exchange(end, end + size);
}

// A GPU's thread has one frame of its own.
Value* frame_field(const kernel& k, IRBuilderBase& build, std::uint64_t offset, std::uint64_t size) {
  const Function& function = *build.GetInsertBlock()->getParent();
  Value* column =
      build.CreateConstGEP1_64(build.getInt8Ty(), argument(function, parameter::frames),
                               detail::frame_header + offset * (k.request.gpu ? 1 : k.result.frame_capacity));
  if (k.request.gpu || size == 0) return column;
  return build.CreatePtrAdd(column,
                            build.CreateMul(argument(function, parameter::slot), build.getInt64(size)));
}

std::uint64_t add_field(kernel& k, const AllocaInst& variable) {
  return add_field(k, pinned_size(variable), variable.getAlign());
}

void pin_in_frame(const kernel& k, AllocaInst& variable, std::uint64_t offset) {
  IRBuilder<> build(&variable);
  Value* address = frame_field(k, build, offset, pinned_size(variable));
  if (const std::uint64_t alignment = variable.getAlign().value(); alignment > detail::frame_header)
    address = build.CreatePtrAdd(
        address,
        build.CreateAnd(build.CreateNeg(build.CreatePtrToInt(address, build.getInt64Ty())), alignment - 1));
  replace_and_erase(variable, address);
}

DenseMap<const BasicBlock*, SmallVector<Value*>> live_values(Function& function, const block_set& blocks,
                                                             unsigned first_parameter) {
  DenseMap<const BasicBlock*, SmallVector<Value*>> live;
  const auto walk_back_from_uses = [&](Value& value, const BasicBlock& home) {
    SmallVector<BasicBlock*> pending;
    for (const Use& use : value.uses()) {
      auto* phi = dyn_cast<PHINode>(use.getUser());
      pending.push_back(phi ? phi->getIncomingBlock(use) : cast<Instruction>(use.getUser())->getParent());
    }
    for (block_set seen; !pending.empty();) {
      BasicBlock* block = pending.pop_back_val();
      if (block == &home || !seen.insert(block).second) continue;
      if (blocks.contains(block)) live[block].push_back(&value);
      append_range(pending, predecessors(block));
    }
  };
  for (Argument& parameter : drop_begin(function.args(), first_parameter))
    walk_back_from_uses(parameter, function.getEntryBlock());
  for (Instruction& instruction : instructions(function))
    walk_back_from_uses(instruction, *instruction.getParent());
  return live;
}

void add_definitions(Instruction& value, ArrayRef<definition> definitions) {
  BasicBlock* home = value.getParent();
  SSAUpdater updater;
  updater.Initialize(value.getType(), "");
  updater.AddAvailableValue(home, &value);
  for (const auto& [block, other] : definitions) updater.AddAvailableValue(block, other);
  for (Use* use : to_vector(make_pointer_range(value.uses())))
    if (isa<PHINode>(use->getUser()) || cast<Instruction>(use->getUser())->getParent() != home)
      updater.RewriteUse(*use);
}

} // namespace ferry::compiler
