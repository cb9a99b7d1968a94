#include "compiler/opencl/legalize.hpp"

#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace ferry::compiler::opencl {
namespace {

constexpr AtomicOrdering relaxed = AtomicOrdering::Monotonic;

unsigned bits_of(const Type* type) {
  const unsigned bits = type->getPrimitiveSizeInBits();
  if (bits == 0 || bits > 64) throw beyond_device("an atomic operation on a pointer or on more than 64 bits");
  return bits;
}

void add_fences(Instruction& access, AtomicOrdering ordering) {
  const auto fence_before = [](Instruction* place) {
    IRBuilder<>(place).CreateFence(AtomicOrdering::SequentiallyConsistent);
  };
  if (isReleaseOrStronger(ordering)) fence_before(&access);
  if (isAcquireOrStronger(ordering)) fence_before(access.getNextNode());
}

Value* compare_exchange(IRBuilderBase& build, Value* address, Value* expected, Value* desired) {
  return build.CreateExtractValue(build.CreateAtomicCmpXchg(address, expected, desired, {}, relaxed, relaxed),
                                  0);
}

/// Atomically replaces the `type` at `address` by `update` of it, in a loop on the word that holds it.
/// Returns the old value.
Value* update_in_loop(IRBuilderBase& build, Value* address, Type* type, function_ref<Value*(Value*)> update) {
  const unsigned bits = bits_of(type);
  Type *field_type = build.getIntNTy(bits), *word = build.getIntNTy(std::max(bits, 32U));
  Value* shift = ConstantInt::get(word, 0);
  if (bits < 32) {
    Value* byte = build.CreateAnd(build.CreatePtrToInt(address, build.getInt64Ty()), 3);
    address = build.CreatePtrAdd(address, build.CreateNeg(byte));
    shift = build.CreateShl(build.CreateTrunc(byte, word), 3);
  }
  BasicBlock* before = build.GetInsertBlock();
  BasicBlock* loop = before->splitBasicBlock(build.GetInsertPoint());
  BasicBlock* after = loop->splitBasicBlock(loop->begin());
  loop->getTerminator()->eraseFromParent();

  // A wrong first guess costs one round, and unlike a plain load it races with nothing.
  build.SetInsertPoint(loop);
  PHINode* expected = build.CreatePHI(word, 2);
  Value* field = build.CreateTrunc(build.CreateLShr(expected, shift), field_type);
  Value* old = build.CreateBitCast(field, type);
  Value* change = build.CreateXor(field, build.CreateBitCast(update(old), field_type));
  Value* desired = build.CreateXor(expected, build.CreateShl(build.CreateZExt(change, word), shift));
  Value* seen = compare_exchange(build, address, expected, desired);
  build.CreateCondBr(build.CreateICmpEQ(seen, expected), after, loop);
  expected->addIncoming(ConstantInt::get(word, 0), before);
  expected->addIncoming(seen, loop);
  build.SetInsertPoint(after, after->begin());
  return old;
}

Value* modify(IRBuilderBase& build, AtomicRMWInst::BinOp operation, Value* address, Value* operand) {
  using rmw = AtomicRMWInst;
  Type* type = operand->getType();
  const unsigned bits = bits_of(type);
  if (bits < 32 || !is_contained({rmw::Xchg, rmw::Add, rmw::Sub, rmw::And, rmw::Or, rmw::Xor, rmw::Min,
                                  rmw::Max, rmw::UMin, rmw::UMax},
                                 operation))
    return update_in_loop(build, address, type,
                          [&](Value* old) { return buildAtomicRMWValue(operation, build, old, operand); });
  Value* integer = build.CreateBitCast(operand, build.getIntNTy(bits));
  return build.CreateBitCast(build.CreateAtomicRMW(operation, address, integer, {}, relaxed), type);
}

void expand(AtomicRMWInst& update) {
  if (is_private(update.getPointerOperand())) {
    lowerAtomicRMWInst(&update);
    return;
  }
  add_fences(update, update.getOrdering());
  IRBuilder<> build(&update);
  replace_and_erase(update,
                    modify(build, update.getOperation(), update.getPointerOperand(), update.getValOperand()));
}

void expand(AtomicCmpXchgInst& exchange) {
  Value *address = exchange.getPointerOperand(), *expected = exchange.getCompareOperand();
  Value* desired = exchange.getNewValOperand();
  if (is_private(address)) {
    lowerAtomicCmpXchgInst(&exchange);
    return;
  }
  add_fences(exchange, exchange.getMergedOrdering());
  IRBuilder<> build(&exchange);
  Value* old = bits_of(expected->getType()) >= 32
                   ? compare_exchange(build, address, expected, desired)
                   : update_in_loop(build, address, expected->getType(), [&](Value* now) {
                       return build.CreateSelect(build.CreateICmpEQ(now, expected), desired, now);
                     });
  Value* result = build.CreateInsertValue(PoisonValue::get(exchange.getType()), old, 0);
  replace_and_erase(exchange, build.CreateInsertValue(result, build.CreateICmpEQ(old, expected), 1));
}

/// OpenCL 1.2 has no atomic load. Polls are too frequent to be made writes, so a relaxed one is only
/// volatile.
void expand(LoadInst& load) {
  const AtomicOrdering ordering = load.getOrdering();
  load.setAtomic(AtomicOrdering::NotAtomic);
  if (is_private(load.getPointerOperand())) return;
  Type* integer = Type::getIntNTy(load.getContext(), bits_of(load.getType()));
  if (!isStrongerThanMonotonic(ordering)) {
    load.setVolatile(true);
    return;
  }
  add_fences(load, ordering);
  IRBuilder<> build(&load);
  Value* bits = modify(build, AtomicRMWInst::Add, load.getPointerOperand(), ConstantInt::get(integer, 0));
  replace_and_erase(load, build.CreateBitCast(bits, load.getType()));
}

void expand(StoreInst& store) {
  if (is_private(store.getPointerOperand())) {
    store.setAtomic(AtomicOrdering::NotAtomic);
    return;
  }
  add_fences(store, store.getOrdering());
  IRBuilder<> build(&store);
  modify(build, AtomicRMWInst::Xchg, store.getPointerOperand(), store.getValueOperand());
  store.eraseFromParent();
}

} // namespace

void expand_atomics(Function& function) {
  for (Instruction* instruction : all_of_type(function)) {
    if (!instruction->isAtomic()) continue;
    if (auto* update = dyn_cast<AtomicRMWInst>(instruction))
      expand(*update);
    else if (auto* exchange = dyn_cast<AtomicCmpXchgInst>(instruction))
      expand(*exchange);
    else if (auto* load = dyn_cast<LoadInst>(instruction))
      expand(*load);
    else if (auto* store = dyn_cast<StoreInst>(instruction))
      expand(*store);
  }
}

} // namespace ferry::compiler::opencl
