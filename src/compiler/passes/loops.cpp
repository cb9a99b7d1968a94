#include "compiler/passes/loops.hpp"

#include "compiler/ir_tools.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/PatternMatch.h>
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

/// A loop's test often computes what the next iteration starts with, such as a square. Carries that over.
/// LLVM's own pass for this would also turn addresses into values of unknown shape.
void carry_products(Loop& loop) {
  BasicBlock *header = loop.getHeader(), *latch = loop.getLoopLatch(), *before = loop.getLoopPredecessor();
  if (!latch || !before) return;
  const auto from = [&](Instruction& product, BasicBlock* block) {
    Instruction* copy = product.clone();
    for (Use& operand : copy->operands()) operand = operand->DoPHITranslation(header, block);
    return copy;
  };
  for (Instruction& product : make_early_inc_range(*header)) {
    using namespace PatternMatch;
    if (Value* a = nullptr, *b = nullptr; match(&product, m_c_FMul(m_FNeg(m_Value(a)), m_Value(b)))) {
      IRBuilder<> build(&product);
      replace_and_erase(product, build.CreateFNegFMF(build.CreateFMulFMF(a, b, &product), &product));
    }
  }
  for (Instruction& product : make_early_inc_range(*header)) {
    if (product.getOpcode() != Instruction::FMul || !all_of(product.operands(), [&](const Value* operand) {
          return loop.isLoopInvariant(operand) ||
                 (isa<PHINode>(operand) && cast<PHINode>(operand)->getParent() == header);
        }))
      continue;
    const unique_value next(from(product, latch));
    const auto known = find_if(*latch, [&](const Instruction& other) {
      return &other != &product && other.isIdenticalTo(cast<Instruction>(next.get()));
    });
    if (known == latch->end()) continue;
    Instruction* first = from(product, before);
    first->insertBefore(before->getTerminator()->getIterator());
    PHINode* carried = PHINode::Create(product.getType(), 2, "", header->begin());
    carried->addIncoming(first, before);
    carried->addIncoming(&*known, latch);
    replace_and_erase(product, carried);
  }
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
  for (Loop* loop : k.passes.fresh_analyses().getResult<LoopAnalysis>(item).getLoopsInPreorder())
    if (pred_size(loop->getHeader()) == 2) carry_products(*loop);
}

} // namespace ferry::compiler
