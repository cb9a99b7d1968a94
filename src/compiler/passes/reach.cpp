#include "compiler/passes/reach.hpp"

#include "compiler/passes/capture_map.hpp"

#include <ferry/detail/storage.hpp>
#include <llvm/Analysis/ValueTracking.h>

namespace ferry::compiler {
namespace {

constexpr unsigned data_operand = 1;

bool may_be_away(const kernel& k) { return k.request.facts.arrays_travel || k.request.gpu; }

SmallVector<CallBase*, 32> reaches_in(Function& function) {
  SmallVector<CallBase*, 32> found = all_of_type<CallBase>(function);
  erase_if(found, [](const CallBase* call) { return !is_reach(*call); });
  return found;
}

} // namespace

bool is_reach(const Value& value) {
  const auto* call = dyn_cast<CallBase>(&value);
  return call && call->getCalledFunction() &&
         call->getCalledFunction()->getName().starts_with("_ZN5ferry6detail5reachE");
}

void simplify_guards(kernel& k) {
  for (Function& function : *k.module) {
    for (CallBase* call : all_of_type<CallBase>(function)) {
      if (!calls(*call, "ferry_open_guard")) continue;
      IRBuilder<> build(call);
      CallInst* count =
          build.CreateCall(k.module->getOrInsertFunction("ferry_retain", call->getType(), call->getType()),
                           call->getArgOperand(0));
      count->setDoesNotThrow();
      call->replaceAllUsesWith(count);
      erase_call(*call);
    }
    if (!may_be_away(k))
      for (CallBase* call : reaches_in(function)) erase_call(*call);
  }
}

void settle_reaches(kernel& k) {
  if (!may_be_away(k)) return;
  SmallVector<CallBase*, 32> captured, others;
  const capture_map map(k);
  const block_set completing = blocks_that_may_reach(*k.item, returns);
  for (CallBase* call : reaches_in(*k.item)) {
    SmallVector<const Value*> sources;
    getUnderlyingObjects(call->getArgOperand(data_operand), sources, nullptr, 0);
    const bool known = all_of(sources, [&](const Value* source) { return map.capture_at(source) > 0; });
    // On a GPU, only what follows a failure runs on the host.
    const bool on_device = k.request.gpu && completing.contains(call->getParent());
    (known || on_device ? captured : others).push_back(call);
  }
  for (CallBase* call : captured) erase_call(*call);
  for (CallBase* call : others) {
    // The launch has ordered this thread after whatever moved the array, and an atomic read would look like a
    // spin.
    Function& callee = *call->getCalledFunction();
    k.passes.run(callee, "sroa,lower-expect,instcombine<no-verify-fixpoint>,simplifycfg");
    for (LoadInst* state : all_of_type<LoadInst>(callee)) {
      if (!state->isAtomic()) continue;
      state->setAtomic(AtomicOrdering::NotAtomic);
      Value* away = IRBuilder<>(state->getNextNode()).CreateAnd(state, detail::storage::away);
      state->replaceUsesWithIf(away, [&](const Use& use) { return use.getUser() != away; });
    }
    inline_call(*call);
  }
  k.passes.run(*k.item, "simplifycfg,sroa,early-cse");
}

} // namespace ferry::compiler
