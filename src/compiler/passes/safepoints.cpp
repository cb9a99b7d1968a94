#include "compiler/passes/safepoints.hpp"

#include "compiler/groups/calls.hpp"
#include "compiler/ir_tools.hpp"
#include "compiler/passes/exits.hpp"
#include "compiler/passes/suspend.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>

namespace ferry::compiler {
namespace {

constexpr std::uint64_t small_work = 1 << 16; ///< instructions

struct poll_site {
  BasicBlock* header;
  std::uint64_t work; ///< of one iteration
};

class poll_finder {
public:
  poll_finder(kernel& k, Function& function)
      : analyses_(k.passes.fresh_analyses()), loops_(analyses_.getResult<LoopAnalysis>(function)),
        function_(function), interruptible_(k.request.facts.interruptible), meetings_poll_(!k.request.gpu) {
    for (const Loop* loop : loops_) visit(*loop);
    SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
    FindFunctionBackedges(function, back_edges);
    SmallSetVector<BasicBlock*, 4> irreducible;
    for (const auto& [from, to] : back_edges)
      if (const Loop* loop = loops_.getLoopFor(to); !loop || loop->getHeader() != to || !loop->contains(from))
        irreducible.insert(const_cast<BasicBlock*>(to));
    for (BasicBlock* header : irreducible) sites.push_back({header, header->size()});
    all_small &= irreducible.empty();
  }

  SmallVector<poll_site> sites;
  bool all_small = true;

private:
  static bool always_meets(const Loop& loop) {
    const block_set alone = reachable_blocks(*loop.getHeader(), [&](const BasicBlock& block) {
      return !loop.contains(&block) || has_meeting(block);
    });
    return none_of(predecessors(loop.getHeader()),
                   [&](const BasicBlock* latch) { return alone.contains(latch); });
  }

  /// Returns the work that the loop does without polling.
  std::uint64_t visit(const Loop& loop) {
    std::uint64_t work = 0;
    bool calls_out = false;
    for (const Loop* inner : loop) work += visit(*inner);
    for (const BasicBlock* block : loop.blocks()) {
      if (loops_.getLoopFor(block) == &loop) work += block->size();
      calls_out |= any_of(*block, needs_host);
    }
    const auto* bound = dyn_cast<SCEVConstant>(
        analyses_.getResult<ScalarEvolutionAnalysis>(function_).getConstantMaxBackedgeTakenCount(&loop));
    const bool counted = bound && bound->getAPInt().getActiveBits() <= 32 && !calls_out;
    const std::uint64_t total = counted ? (bound->getAPInt().getZExtValue() + 1) * work : small_work + 1;
    if (total <= small_work) return total;
    all_small = false;
    // With no timeout and no stop token, only a failure stops items, and that can wait for a loop that ends.
    if ((interruptible_ || !counted) && !(meetings_poll_ && always_meets(loop)))
      sites.push_back({loop.getHeader(), work});
    return work;
  }

  FunctionAnalysisManager& analyses_;
  const LoopInfo& loops_;
  Function& function_;
  bool interruptible_, meetings_poll_;
};

/// Whether an exception from this call would end the program, as it does inside a `noexcept` function.
bool terminates_on_throw(const CallBase& call) {
  const auto* invoke = dyn_cast<InvokeInst>(&call);
  if (!invoke) return call.doesNotThrow() || call.getFunction()->doesNotThrow();
  block_set seen;
  for (SmallVector<const BasicBlock*> pending{invoke->getUnwindDest()}; !pending.empty();) {
    const BasicBlock* block = pending.pop_back_val();
    if (!seen.insert(block).second) continue;
    for (const Instruction& instruction : *block)
      if (calls(instruction, "__clang_call_terminate") || calls(instruction, "_ZSt9terminatev")) return true;
    if (const auto* next = dyn_cast<InvokeInst>(block->getTerminator()))
      pending.push_back(next->getNormalDest());
    else
      append_range(pending, successors(block));
  }
  return false;
}

/// The functions that may run beneath a call that cannot unwind.
SetVector<const Function*> beneath_noexcept(Module& module) {
  SetVector<const Function*> found;
  const auto add_callees = [&](const Function& caller, bool all) {
    for (const Instruction& instruction : instructions(caller))
      if (const auto* call = dyn_cast<CallBase>(&instruction))
        if (const Function* callee = call->getCalledFunction();
            callee && !callee->isDeclaration() && (all || terminates_on_throw(*call)))
          found.insert(callee);
  };
  for (const Function& function : module) add_callees(function, false);
  for (unsigned k = 0; k < found.size(); ++k) add_callees(*found[k], true);
  return found;
}

/// Returns the terminator of a new block that runs before `before` while any launch is stopping.
Instruction* when_stopping(Instruction* before) {
  IRBuilder<> build(before);
  LoadInst* count =
      build.CreateLoad(build.getInt32Ty(),
                       before->getModule()->getOrInsertGlobal("ferry_stopping_launches", build.getInt32Ty()));
  count->setAtomic(AtomicOrdering::Monotonic);
  return insert_rare_branch(build.CreateIsNotNull(count), before, false);
}

FunctionCallee poll_function(Module& module, StringRef name) {
  return module.getOrInsertFunction(name, Type::getVoidTy(module.getContext()));
}

void poll(Instruction* before) {
  IRBuilder<>(when_stopping(before))
      .CreateCall(poll_function(*before->getModule(), "ferry_poll"))
      ->setDoesNotThrow();
}

/// Lets the item unwind as if `call` had thrown.
void poll_and_unwind(CallBase& call) {
  Instruction* end = when_stopping(&call);
  const FunctionCallee unwinding = poll_function(*call.getModule(), "ferry_poll_and_unwind");
  auto* invoke = dyn_cast<InvokeInst>(&call);
  if (!invoke) {
    IRBuilder<>(end).CreateCall(unwinding);
    return;
  }
  for (PHINode& phi : invoke->getUnwindDest()->phis())
    phi.addIncoming(phi.getIncomingValueForBlock(call.getParent()), end->getParent());
  IRBuilder<>(end).CreateInvoke(unwinding, call.getParent(), invoke->getUnwindDest());
  end->eraseFromParent();
}

void insert_host_polls(kernel& k, Function& function, bool can_unwind) {
  // A loop's bound shows only without the edges to its handlers, so a copy is asked.
  k.passes.run(function, "mem2reg");
  ValueToValueMapTy copies;
  Function* plain = copy_function(function, "plain", copies);
  remove_unwind_points(*plain);
  block_set polled;
  for (const poll_site& site : poll_finder(k, *plain).sites) polled.insert(site.header);
  SmallSetVector<BasicBlock*, 8> headers;
  for (BasicBlock& block : function)
    if (polled.contains(cast_or_null<BasicBlock>(copies.lookup(&block)))) headers.insert(&block);
  k.passes.fresh_analyses();
  plain->eraseFromParent();
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (const BasicBlock& handler : function)
    if (handler.isEHPad())
      for (const Loop* loop = loops.getLoopFor(&handler); loop; loop = loop->getParentLoop())
        headers.insert(loop->getHeader());

  SmallVector<CallBase*> unwinding, ending;
  SmallPtrSet<const BasicBlock*, 8> served;
  for (CallBase* call : all_of_type<CallBase>(function)) {
    const Loop* loop = loops.getLoopFor(call->getParent());
    const bool in_loop = is_unwind_point(*call) && loop && headers.contains(loop->getHeader());
    const bool recurses = k.request.facts.interruptible && call->hasFnAttr(recursive_attribute);
    if ((in_loop || recurses) && can_unwind && !terminates_on_throw(*call)) {
      unwinding.push_back(call);
      if (in_loop &&
          dominators.dominates(call->getParent(),
                               loop->getLoopLatch() ? loop->getLoopLatch() : loop->getHeader()) &&
          !isa<InvokeInst>(call))
        served.insert(loop->getHeader());
    } else if (recurses) {
      ending.push_back(call);
    }
  }

  // Where a handler might swallow the request, or nothing can unwind, the item is ended in the end.
  for (BasicBlock* header : headers)
    if (!served.contains(header)) poll(&*header->getFirstInsertionPt());
  for (CallBase* call : ending) poll(call);
  for (CallBase* call : unwinding) poll_and_unwind(*call);
  remove_unwind_points(function);
}

} // namespace

void insert_safepoints(kernel& k) {
  const poll_finder found(k, *k.item);
  k.result.bounded &= found.all_small;
  if (found.sites.empty()) return;
  k.passes.fresh_analyses();

  IRBuilder<> build(k.context);
  auto* safepoint = cast<Function>(
      k.module->getOrInsertFunction(safepoint_function, build.getInt1Ty(), build.getInt64Ty()).getCallee());
  safepoint->setOnlyAccessesInaccessibleMemory();
  safepoint->setDoesNotThrow();
  safepoint->setWillReturn();
  SmallVector<suspend_point> points;
  for (const poll_site& site : found.sites) {
    Instruction* first = &*site.header->getFirstInsertionPt();
    build.SetInsertPoint(first);
    Instruction* rare = insert_rare_branch(build.CreateCall(safepoint, build.getInt64(site.work)), first,
                                           k.request.gpu != nullptr);
    if (k.request.gpu)
      give_up(k, *rare, 0);
    else
      points.push_back({site.header, rare->getParent(), -static_cast<std::int32_t>(points.size()) - 1});
  }
  if (points.empty()) return;
  Function* continuation = suspend_at(k, points, "ferry_resume_safepoint");
  for (CallBase* call : calls_of(*k.module, safepoint_function))
    if (call->getFunction() == continuation) replace_and_erase(*call, build.getFalse());
  return_on_leave(*continuation);
}

void leave_if_stopped(Instruction& before) {
  if (auto* point = dyn_cast<CallBase>(&before);
      point && is_unwind_point(*point) && !terminates_on_throw(*point))
    return poll_and_unwind(*point);
  IRBuilder<>(when_stopping(&before))
      .CreateCall(poll_function(*before.getModule(), "ferry_poll_and_end"))
      ->setDoesNotThrow();
}

void abandon_at_safepoints(Function& wide) {
  BasicBlock* end = BasicBlock::Create(wide.getContext(), "abandon", &wide);
  ReturnInst::Create(wide.getContext(), end);
  for (BranchInst* branch : all_of_type<BranchInst>(wide))
    if (branch->isConditional() && calls(*branch->getCondition(), safepoint_function)) {
      branch->getSuccessor(0)->removePredecessor(branch->getParent());
      branch->setSuccessor(0, end);
    }
  removeUnreachableBlocks(wide);
}

void insert_host_polls(kernel& k) {
  const SetVector<const Function*> cannot_unwind = beneath_noexcept(*k.module);
  for (Function* function : to_vector(make_pointer_range(*k.module)))
    if (!function->isDeclaration() && !function->hasFnAttribute(per_lane_attribute))
      insert_host_polls(k, *function, !cannot_unwind.contains(function));
}

} // namespace ferry::compiler
