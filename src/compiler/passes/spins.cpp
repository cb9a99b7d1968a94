#include "compiler/passes/spins.hpp"

#include "compiler/groups/calls.hpp"
#include "compiler/passes/exits.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

namespace ferry::compiler {
namespace {

using namespace PatternMatch;

/// What `value` is when the loop comes round after `exchange` has failed, through casts and one of its phis.
Value* after_failure(Value* value, const Value& exchange, const Loop& loop, bool may_take_phi = true) {
  Value* inner = nullptr;
  if (match(value, m_BitCast(m_Value(inner))) || match(value, m_ExtractValue<0>(m_Value(inner))) ||
      match(value, m_Select(m_ExtractValue<1>(m_Specific(&exchange)), m_Value(), m_Value(inner))))
    return after_failure(inner, exchange, loop, may_take_phi);
  const auto* phi = dyn_cast<PHINode>(value);
  if (!phi || !may_take_phi || phi->getParent() != loop.getHeader()) return value;
  return after_failure(phi->getIncomingValueForBlock(loop.getLoopLatch()), exchange, loop, false);
}

/// The exchange on whose success the block branches, or null.
AtomicCmpXchgInst* exchange_tested_by(const BasicBlock& block) {
  Value* tried = nullptr;
  match(block.getTerminator(), m_Br(m_ExtractValue<1>(m_Value(tried)), m_BasicBlock(), m_BasicBlock()));
  return dyn_cast_if_present<AtomicCmpXchgInst>(tried);
}

/// Whether each turn of the loop tries an exchange that expects what the last one saw, and a success ends it.
/// A try then fails only because another item's has succeeded, so the loop waits for nobody.
bool is_update_loop(const Loop& loop, const DominatorTree& tree) {
  const BasicBlock* latch = loop.getLoopLatch();
  return latch && any_of(loop.blocks(), [&](const BasicBlock* block) {
           AtomicCmpXchgInst* tried = exchange_tested_by(*block);
           return tried && !loop.contains(block->getTerminator()->getSuccessor(0)) &&
                  tree.dominates(block, latch) &&
                  after_failure(tried->getCompareOperand(), *tried, loop) == tried;
         });
}

/// The loops around it must have bounds too, since a wait may be a short loop inside an endless one.
bool is_counted(const Loop& loop, ScalarEvolution& evolution) {
  return !isa<SCEVCouldNotCompute>(evolution.getSymbolicMaxBackedgeTakenCount(&loop)) &&
         (loop.isOutermost() || is_counted(*loop.getParentLoop(), evolution));
}

/// Whether it counts up, as at the head of a queue, and nothing in the cycle counts down or resets.
bool draws_ticket(const Instruction& read, ArrayRef<BasicBlock*> cycle) {
  const auto adds = [](const Instruction& instruction) {
    const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
    return update && is_contained({AtomicRMWInst::Add, AtomicRMWInst::FAdd}, update->getOperation()) &&
           !match(update->getValOperand(), m_CombineOr(m_NonPositive(), m_AnyZeroFP()));
  };
  return adds(read) && all_of(cycle, [&](const BasicBlock* block) {
           return all_of(*block, [&](const Instruction& other) {
             return !other.isAtomic() || isa<FenceInst>(other) || adds(other);
           });
         });
}

/// Whether the address comes from a value that the loop carries.
bool walks(const Value& address, const Loop* loop) {
  return loop && dependents(to_vector_of<const Value*>(make_pointer_range(loop->getHeader()->phis())))
                     .contains(&address);
}

} // namespace

Instruction* find_spin(kernel& k, const block_set& hot) {
  Function& item = *k.item;
  // Elsewhere, scalar code is the faster anyway: lanes that update one place get in each other's way.
  const bool is_costly = k.request.gpu || k.request.facts.grouped;
  const auto always_ends = [&](const BasicBlock* block) {
    FunctionAnalysisManager& analyses = k.passes.fresh_analyses();
    const LoopInfo& loops = analyses.getResult<LoopAnalysis>(item);
    const auto updates = [&](const BasicBlock* inside) {
      return loops.getLoopFor(inside) &&
             is_update_loop(*loops.getLoopFor(inside), analyses.getResult<DominatorTreeAnalysis>(item));
    };
    // The first try may stand before the loop.
    const bool ends =
        updates(block) || (exchange_tested_by(*block) && updates(block->getTerminator()->getSuccessor(1))) ||
        (loops.getLoopFor(block) &&
         is_counted(*loops.getLoopFor(block), analyses.getResult<ScalarEvolutionAnalysis>(item)));
    k.passes.fresh_analyses();
    return ends;
  };
  for (auto component = scc_begin(&item); !component.isAtEnd(); ++component) {
    if (!component.hasCycle()) continue;
    for (BasicBlock* block : *component)
      for (Instruction& read : *block) {
        if (!hot.contains(block) || !(read.isAtomic() || read.isVolatile()) || read.use_empty()) continue;
        if (is_costly && draws_ticket(read, *component)) continue;
        if (k.request.facts.grouped && (needs_host(read) || !is_in_cycle(*block, has_meeting))) continue;
        if (any_of(dependents({&read}), [&](const Value* user) {
              const auto* branch = cast<Instruction>(user);
              return branch->isTerminator() && is_contained(*component, branch->getParent()) &&
                     all_of(successors(branch),
                            [&](const BasicBlock* next) { return !is_dead_end(*next); }) &&
                     !(is_costly && always_ends(branch->getParent()));
            }))
          return &read;
      }
  }
  return nullptr;
}

void take_turns_in_spins(kernel& k) {
  if (k.request.gpu) return;
  std::vector<detail::meeting_point>& points = k.result.groups.points;
  SmallVector<Instruction*> reads;
  while (Instruction* read = find_spin(k, block_set(from_range, make_pointer_range(*k.item)))) {
    mark_as_exit(*read, "a loop that may wait for another item");
    reads.push_back(read);
  }
  // An item cannot pause while an exception is on its way, and one that walks over memory has no need to.
  block_set handling;
  for (const BasicBlock& block : *k.item)
    if (block.isEHPad() && !handling.contains(&block)) handling.insert_range(reachable_blocks(block));
  const DominatorTree tree(*k.item);
  const LoopInfo loops(tree);
  for (Instruction* read : reads) {
    const Loop* loop = loops.getLoopFor(read->getParent());
    if (handling.contains(read->getParent()) || walks(*read->getOperand(0), loop)) continue;

    points.push_back({k.where(*read), detail::meeting_point::kind::turn});
    IRBuilder<> build(read);
    call_meeting(build, points.size(), {});
    if (!loop) continue;
    // Once the item returns at each turn, there is no loop left to get a poll.
    for (BasicBlock* block : loop->blocks())
      for (Instruction& point : *block)
        if (is_unwind_point(point))
          cast<CallBase>(point).addFnAttr(Attribute::get(k.context, after_meeting_attribute));
  }
}

} // namespace ferry::compiler
