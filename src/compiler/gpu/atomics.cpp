#include "compiler/gpu/atomics.hpp"

#include "compiler/gpu/portable_ir.hpp"
#include "compiler/ir_tools.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace ferry::compiler {
namespace {

SmallVector<Instruction*> atomics_of(Module& module) {
  SmallVector<Instruction*> found;
  for (Function& function : module)
    for (Instruction& instruction : instructions(function))
      if (instruction.isAtomic()) found.push_back(&instruction);
  return found;
}

bool is_shared(const Instruction& access) {
  return any_of(access.operands(), [&](const Value* operand) {
    return operand->getType() == PointerType::get(access.getContext(), shared_space);
  });
}

void set_scopes(Module& module, StringRef of_device, StringRef of_group) {
  for (Instruction* access : atomics_of(module))
    setAtomicSyncScopeID(
        access, module.getContext().getOrInsertSyncScopeID(is_shared(*access) ? of_group : of_device));
}

template <class Access>
void order_by_fences(Access& access) {
  const AtomicOrdering wanted = access.getOrdering();
  const auto fence_before = [&](Instruction* place) {
    IRBuilder<>(place).CreateFence(
        wanted == AtomicOrdering::SequentiallyConsistent ? wanted : AtomicOrdering::AcquireRelease,
        access.getSyncScopeID());
  };
  access.setOrdering(AtomicOrdering::Monotonic);
  if (isReleaseOrStronger(wanted)) fence_before(&access);
  if (isAcquireOrStronger(wanted)) fence_before(access.getNextNode());
}

/// The card's addition of floats in global memory flushes subnormals. With a term of 2^-100 or more that
/// changes nothing: a subnormal is too small to move the sum, and the sum is 0 or normal. Other terms take a
/// loop.
void keep_subnormals(AtomicRMWInst& addition) {
  IRBuilder<> build(&addition);
  Value *address = addition.getPointerOperand(), *term = addition.getValOperand();
  Type *real = term->getType(), *bits = build.getInt32Ty();
  Value* is_tiny =
      build.CreateFCmpOLT(build.CreateUnaryIntrinsic(Intrinsic::fabs, term), ConstantFP::get(real, 0x1p-100));
  Instruction *exact = nullptr, *native = nullptr;
  SplitBlockAndInsertIfThenElse(is_tiny, addition.getIterator(), &exact, &native);
  BasicBlock *after = addition.getParent(), *loop = exact->getParent();
  addition.moveBefore(native->getIterator());
  exact->eraseFromParent();

  build.SetInsertPoint(loop);
  LoadInst* seen = build.CreateAlignedLoad(bits, address, addition.getAlign());
  seen->setAtomic(AtomicOrdering::Monotonic, addition.getSyncScopeID());
  Value* old = build.CreateBitCast(seen, real);
  Value* sum = build.CreateBitCast(build.CreateFAdd(old, term), bits);
  BasicBlock* changes = BasicBlock::Create(build.getContext(), "", loop->getParent());
  build.CreateCondBr(build.CreateICmpEQ(sum, seen), after, changes);
  build.SetInsertPoint(changes);
  Value* exchange = build.CreateAtomicCmpXchg(address, seen, sum, {}, AtomicOrdering::Monotonic,
                                              AtomicOrdering::Monotonic, addition.getSyncScopeID());
  build.CreateCondBr(build.CreateExtractValue(exchange, 1), after, loop);

  PHINode* result = PHINode::Create(real, 3, "", after->begin());
  addition.replaceAllUsesWith(result);
  result->addIncoming(&addition, addition.getParent());
  for (BasicBlock* from : {loop, changes}) result->addIncoming(old, from);
}

} // namespace

void settle_ptx_atomics(Module& module, bool has_orderings) {
  set_scopes(module, "device", "block");
  for (Instruction* access : atomics_of(module)) {
    if (auto* load = dyn_cast<LoadInst>(access); load && !has_orderings) order_by_fences(*load);
    if (auto* store = dyn_cast<StoreInst>(access); store && !has_orderings) order_by_fences(*store);
    auto* update = dyn_cast<AtomicRMWInst>(access);
    if (!update) continue;
    order_by_fences(*update); // LLVM 22 drops its ordering
    if (update->getOperation() == AtomicRMWInst::FAdd && update->getType()->isFloatTy() &&
        !is_shared(*update))
      keep_subnormals(*update);
  }
}

// Updates go only to plain device memory, where the instructions work.
void settle_amdgpu_atomics(Module& module) {
  set_scopes(module, "agent", "workgroup");
  for (Instruction* access : atomics_of(module))
    if (isa<AtomicRMWInst>(access))
      access->setMetadata("amdgpu.no.fine.grained.memory", MDNode::get(module.getContext(), {}));
}

} // namespace ferry::compiler
