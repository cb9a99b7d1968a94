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

/// A number in the word of 32 or 64 bits that holds it.
class field {
public:
  field(IRBuilderBase& build, Value* address, Type* type)
      : build_(build), address_(address), type_(type), integer_(build.getIntNTy(bits_of(type))),
        word_(build.getIntNTy(std::max(bits_of(type), 32U))), shift_(ConstantInt::get(word_, 0)) {
    if (integer_ == word_) return;
    Value* byte = build.CreateAnd(build.CreatePtrToInt(address, build.getInt64Ty()), 3);
    address_ = build.CreatePtrAdd(address, build.CreateNeg(byte));
    shift_ = build.CreateShl(build.CreateTrunc(byte, word_), 3);
  }

  Value* load() { return build_.CreateBitCast(bits_in(load_word()), type_); }

  /// Atomically replaces the number by `change` of it. Returns the old one.
  Value* update(function_ref<Value*(Value*)> change) {
    Value* guess = load_word();
    BasicBlock* before = build_.GetInsertBlock();
    BasicBlock* loop = before->splitBasicBlock(build_.GetInsertPoint());
    BasicBlock* after = loop->splitBasicBlock(loop->begin());
    loop->getTerminator()->eraseFromParent();

    build_.SetInsertPoint(loop);
    PHINode* expected = build_.CreatePHI(word_, 2);
    Value* bits = bits_in(expected);
    Value* old = build_.CreateBitCast(bits, type_);
    Value* flipped = build_.CreateXor(bits, build_.CreateBitCast(change(old), integer_));
    Value* desired = build_.CreateXor(expected, build_.CreateShl(build_.CreateZExt(flipped, word_), shift_));
    Value* seen = compare_exchange(build_, address_, expected, desired);
    build_.CreateCondBr(build_.CreateICmpEQ(seen, expected), after, loop);
    expected->addIncoming(guess, before);
    expected->addIncoming(seen, loop);
    build_.SetInsertPoint(after, after->begin());
    return old;
  }

private:
  Value* load_word() {
    LoadInst* word = build_.CreateAlignedLoad(word_, address_, Align(bits_of(word_) / 8));
    word->setAtomic(relaxed);
    return word;
  }

  Value* bits_in(Value* word) { return build_.CreateTrunc(build_.CreateLShr(word, shift_), integer_); }

  IRBuilderBase& build_;
  Value* address_;
  Type *type_, *integer_, *word_;
  Value* shift_;
};

Value* modify(IRBuilderBase& build, AtomicRMWInst::BinOp operation, Value* address, Value* operand) {
  using rmw = AtomicRMWInst;
  Type* type = operand->getType();
  const unsigned bits = bits_of(type);
  if (bits < 32 || !is_contained({rmw::Xchg, rmw::Add, rmw::Sub, rmw::And, rmw::Or, rmw::Xor, rmw::Min,
                                  rmw::Max, rmw::UMin, rmw::UMax},
                                 operation))
    return field(build, address, type).update([&](Value* old) {
      return buildAtomicRMWValue(operation, build, old, operand);
    });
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
                   : field(build, address, expected->getType()).update([&](Value* now) {
                       return build.CreateSelect(build.CreateICmpEQ(now, expected), desired, now);
                     });
  Value* result = build.CreateInsertValue(PoisonValue::get(exchange.getType()), old, 0);
  replace_and_erase(exchange, build.CreateInsertValue(result, build.CreateICmpEQ(old, expected), 1));
}

void expand(LoadInst& load) {
  if (is_private(load.getPointerOperand())) {
    load.setAtomic(AtomicOrdering::NotAtomic);
    return;
  }
  add_fences(load, load.getOrdering());
  IRBuilder<> build(&load);
  replace_and_erase(load, field(build, load.getPointerOperand(), load.getType()).load());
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
