#include "compiler/passes/inline.hpp"

#include "common/embedded_ir.hpp"
#include "compiler/groups/calls.hpp"
#include "compiler/passes/checks.hpp"
#include "compiler/passes/exits.hpp"
#include "compiler/passes/link.hpp"
#include "compiler/passes/numbers.hpp"
#include "compiler/passes/reach.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>

namespace ferry::compiler {
namespace {

constexpr unsigned max_item_size = 30000; ///< instructions
constexpr unsigned max_inlined_calls = 50000;
constexpr unsigned max_pointer_tests = 16;
constexpr const char* tested_attribute = "ferry-tested";

/// Even cold calls of such functions are inlined: a destructor or an accessor would pin its object in memory.
constexpr unsigned tiny_size = 12;

class inliner {
public:
  explicit inliner(kernel& k) : k_(k) {
    for (Function& function : *k.module)
      if (function.hasFnAttribute(embedded_ir::address_attribute))
        bodies_[function.getFnAttributeAsParsedInteger(embedded_ir::address_attribute)] = &function;
  }

  void run() {
    for (Function& function : *k_.module) {
      call_bodies(function);
      if (!function.isDeclaration()) function.setLinkage(GlobalValue::ExternalLinkage); // a root of the graph
      locate_checks(k_, function, false);
    }
    mark_recursion();
    if (k_.request.facts.grouped) find_group_callers();
    for (Function* item : {k_.item, k_.combine}) {
      if (!item) continue;
      // Simplifying can show where an indirect call goes, and that an exit is never reached.
      inline_reachable(*item);
      do
        k_.passes.run(*item, "lower-expect,lower-constant-intrinsics,sroa,early-cse,simplifycfg,"
                             "instcombine<no-verify-fixpoint>,sroa,simplifycfg");
      while (inline_reachable(*item) || call_captured_functions(*item) || fold_long_double_calls(k_, *item));
    }

    for (Function& function : *k_.module) {
      locate_checks(k_, function, true);
      if (!function.isDeclaration() && &function != k_.item && &function != k_.combine)
        function.setLinkage(GlobalValue::InternalLinkage);
    }
  }

private:
  /// A recursive function is inlined once, since its first level often decides; the calls inside it stay.
  void mark_recursion() {
    CallGraph graph(*k_.module);
    for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component)
      for (const CallGraphNode* caller : *component)
        for (const auto& [call, callee] : *caller)
          if (call && is_contained(*component, callee))
            cast<CallBase>(*call)->addFnAttr(Attribute::get(k_.context, recursive_attribute));
  }

  /// These are inlined wherever they are called, since an item can wait only in its own code.
  void find_group_callers() {
    for (std::size_t known = -1; std::exchange(known, group_callers_.size()) != group_callers_.size();)
      for (Function& function : *k_.module)
        if (any_of(all_of_type<CallBase>(function), [&](const CallBase* call) {
              return is_group_call(*call) || group_callers_.contains(call->getCalledFunction());
            })) {
          group_callers_.insert(&function);
          function.addFnAttr(Attribute::NoDuplicate);
        }
  }

  /// Sends calls of a host symbol to its body, where there is one.
  void call_bodies(Function& caller) {
    for (CallBase* call : all_of_type<CallBase>(caller))
      if (const std::optional<unsigned> slot = host_slot(*call->getCalledOperand()))
        if (Function* body = bodies_.lookup(*slot);
            body && body->getFunctionType() == call->getFunctionType())
          call->setCalledFunction(body);
  }

  /// Tests each call through a pointer against the captured functions of its type. Returns whether any is
  /// new.
  bool call_captured_functions(Function& item) {
    bool any = false;
    for (CallBase* call : all_of_type<CallBase>(item)) {
      if (!call->isIndirectCall() || call->hasFnAttr(tested_attribute)) continue;
      call->addFnAttr(Attribute::get(k_.context, tested_attribute));
      for (captured_function& captured : k_.captured_functions) {
        Function* body = bodies_.lookup(captured.slot);
        if (!body || body->getFunctionType() != call->getFunctionType() || tests_ == max_pointer_tests)
          continue;
        versionCallSite(*call, captured_symbol(k_, captured.slot), nullptr).setCalledFunction(body);
        captured.assumed = any = true;
        ++tests_;
      }
    }
    return any;
  }

  /// The callee, ready to be inlined, or null.
  Function* inlinable(const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    Function* callee = call ? call->getCalledFunction() : nullptr;
    if (!callee || callee->isDeclaration() || call->hasFnAttr(recursive_attribute) || is_reach(*call))
      return nullptr;
    const auto [entry, added] = viable_.try_emplace(callee);
    if (added) {
      entry->second = !callee->hasFnAttribute(per_lane_attribute) && !callee->callsFunctionThatReturnsTwice();
      // Frames keep private memory whole, and need no lifetimes.
      for (IntrinsicInst* marker : all_of_type<IntrinsicInst>(*callee))
        if (marker->isLifetimeStartOrEnd()) marker->eraseFromParent();
      if (entry->second) k_.passes.run(*callee, "mem2reg");
    }
    return entry->second ? callee : nullptr;
  }

  bool inline_reachable(Function& item) {
    bool any = false;
    while (inline_level(item)) any = true;
    return any;
  }

  bool inline_level(Function& item) {
    call_bodies(item);
    const SmallPtrSet<const Instruction*, 32> hot = hot_instructions(item);
    unsigned size = item.getInstructionCount();
    SmallVector<CallBase*> chosen;
    for (CallBase* call : all_of_type<CallBase>(item)) {
      const Function* callee = inlinable(*call);
      if (!callee || inlined_ == max_inlined_calls) continue;
      const unsigned growth = callee->getInstructionCount();
      if (!group_callers_.contains(callee) &&
          (callee->doesNotReturn() || (!hot.contains(call) && growth > tiny_size) ||
           size + growth > max_item_size))
        continue;
      chosen.push_back(call);
      size += growth;
      ++inlined_;
    }
    for (CallBase* call : reverse(chosen)) inline_call(*call);
    locate_checks(k_, item, false);
    return !chosen.empty();
  }

  /// The calls that an item can reach before any host code, on a path that does not have to fail.
  SmallPtrSet<const Instruction*, 32> hot_instructions(const Function& item) {
    const block_set cold =
        blocks_bound_for(item, [](const BasicBlock& block) { return block.isEHPad() || is_dead_end(block); });
    SmallPtrSet<const Instruction*, 32> hot;
    reachable_blocks(item.getEntryBlock(), [&](const BasicBlock& block) {
      return cold.contains(&block) || any_of(block, [&](const Instruction& instruction) {
               if (!inlinable(instruction)) return needs_host(instruction) && !may_vanish(instruction);
               hot.insert(&instruction);
               return false;
             });
    });
    return hot;
  }

  /// Calls that later passes remove, or give a known callee.
  static bool may_vanish(const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    return call && (call->isIndirectCall() || is_reach(*call) || is_group_call(*call) ||
                    calls(*call, "ferry_retain") || calls(*call, "ferry_release"));
  }

  kernel& k_;
  DenseMap<unsigned, Function*> bodies_;
  DenseMap<const Function*, bool> viable_;
  SmallPtrSet<const Function*, 8> group_callers_;
  unsigned inlined_ = 0, tests_ = 0;
};

} // namespace

void inline_callees(kernel& k) {
  inliner(k).run();
  for (const captured_function& captured : k.captured_functions)
    if (captured.assumed)
      k.result.guards.constants.push_back(
          {{captured.capture, false, 0, sizeof(void*)},
           reinterpret_cast<std::uintptr_t>(k.result.symbols[captured.slot])});
}

} // namespace ferry::compiler
