#include "compiler/passes/loops.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace ferry::compiler {
namespace {

constexpr unsigned max_unrolled_trips = 32;
constexpr unsigned max_unrolled_size = 480; ///< instructions

/// Asks for the innermost loops that are short enough to be unrolled. Returns whether there are any.
bool mark_short_loops(kernel& k, Function& item) {
  FunctionAnalysisManager& analyses = k.passes.fresh_analyses();
  bool any = false;
  for (Loop* loop : analyses.getResult<LoopAnalysis>(item).getLoopsInPreorder()) {
    BasicBlock* latch = loop->getLoopLatch();
    if (!loop->isInnermost() || !latch || !loop->isLoopExiting(latch) || loop->getLoopID()) continue;
    const unsigned trips =
        analyses.getResult<ScalarEvolutionAnalysis>(item).getSmallConstantTripCount(loop, latch);
    std::size_t size = 0;
    for (const BasicBlock* block : loop->blocks()) size += block->size();
    if (trips == 0 || trips > max_unrolled_trips || trips * size > max_unrolled_size) continue;
    addStringMetadataToLoop(loop, "llvm.loop.unroll.full", 1);
    any = true;
  }
  return any;
}

} // namespace

void simplify_loops(kernel& k, Function& item) {
  constexpr const char* tidy = "instcombine<no-verify-fixpoint>,simplifycfg";
  k.passes.run(item, std::string("sroa,early-cse<memssa>,") + tidy);
  if (k.passes.fresh_analyses().getResult<LoopAnalysis>(item).empty()) return;
  k.passes.run(item, "loop-mssa(licm,loop-rotate,licm)");
  while (mark_short_loops(k, item))
    k.passes.run(item,
                 std::string("loop-unroll<O2;no-partial;no-runtime;no-peeling>,sroa,early-cse<memssa>,") +
                     tidy + ",loop-mssa(licm)");
  k.passes.run(item, std::string("gvn<no-pre;no-load-pre>,dse,adce,") + tidy);
}

} // namespace ferry::compiler
