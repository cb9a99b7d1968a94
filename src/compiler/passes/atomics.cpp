#include "compiler/passes/atomics.hpp"

#include "compiler/ir_tools.hpp"

namespace ferry::compiler {

// libstdc++'s are `T __fetch_add_flt(T*, T, memory_order)` and `T __add_fetch_flt(T*, T)`, and likewise for
// `sub`.
void recognize_float_atomics(kernel& k) {
  for (Function& update : *k.module) {
    StringRef name = update.getName();
    Type* type = update.getReturnType();
    if (update.isDeclaration() || !name.consume_front("_ZNSt13__atomic_impl15__") ||
        !(type->isFloatTy() || type->isDoubleTy()))
      continue;
    name = name.take_front(std::strlen("fetch_add_flt"));
    if (!is_contained({"fetch_add_flt", "fetch_sub_flt", "add_fetch_flt", "sub_fetch_flt"}, name)) continue;

    update.deleteBody();
    const auto emit = [&](AtomicOrdering ordering) {
      IRBuilder<> build(BasicBlock::Create(k.context, "", &update));
      Value* term = name.contains("sub") ? build.CreateFNeg(update.getArg(1)) : update.getArg(1);
      Value* old = build.CreateAtomicRMW(AtomicRMWInst::FAdd, update.getArg(0), term, {}, ordering);
      return build.CreateRet(name.starts_with("fetch") ? old : build.CreateFAdd(old, term))->getParent();
    };
    IRBuilder<> build(BasicBlock::Create(k.context, "", &update));
    Value* is_relaxed = update.arg_size() > 2 ? build.CreateIsNull(update.getArg(2)) : build.getFalse();
    build.CreateCondBr(is_relaxed, emit(AtomicOrdering::Monotonic),
                       emit(AtomicOrdering::SequentiallyConsistent));
  }
}

} // namespace ferry::compiler
