#include "compiler/passes/gains.hpp"

#include "compiler/ir_tools.hpp"

#include <llvm/Analysis/LoopInfo.h>

namespace ferry::compiler {
namespace {

using gain = detail::parameter_field::gain;
using value_set = SmallPtrSet<const Value*, 32>;

class appraiser {
public:
  explicit appraiser(kernel& k) : loops_(k.passes.fresh_analyses().getResult<LoopAnalysis>(*k.item)) {
    SmallVector<const Value*> sources{argument(*k.item, parameter::x)};
    for (const Instruction& instruction : instructions(*k.item))
      if (instruction.mayReadFromMemory() ||
          (isa<PHINode>(instruction) && loops_.isLoopHeader(instruction.getParent())))
        sources.push_back(&instruction);
    in_row_ = dependents(sources);
    using enum parameter;
    for (const parameter index : {y, z, group_z, group_y, group_x})
      sources.push_back(argument(*k.item, index));
    in_launch_ = dependents(sources);
  }

  gain of(const Argument& invariant) const {
    if (invariant.getType()->isPointerTy()) return gain::none;
    const value_set derived = dependents({&invariant}, [](const Instruction& user) {
      return user.mayReadOrWriteMemory() || user.getType()->isPointerTy();
    });
    gain best = gain::none;
    for (const Value* value : derived)
      for (const Use& use : value->uses()) best = std::max(best, of(use));
    return best == gain::if_small && !invariant.getType()->isIntegerTy() ? gain::none : best;
  }

private:
  gain of(const Use& use) const {
    const auto& user = *cast<Instruction>(use.getUser());
    const bool fixed = !in_launch_.contains(use.get());
    if (user.isTerminator()) {
      // A check costs little for any value.
      if (count_if(successors(&user), [](const BasicBlock* next) { return !is_dead_end(*next); }) < 2)
        return gain::none;
      const Loop* loop = loops_.getLoopFor(user.getParent());
      if (loop && loop->isLoopExiting(user.getParent())) return gain::if_small;
      return !fixed ? gain::none : guards_loop(user) ? gain::if_small : gain::always;
    }
    if (!fixed || !in_row_.contains(&user)) return gain::none;
    if (user.isIntDivRem()) return use.getOperandNo() == 1 ? gain::always : gain::none;
    if (isa<SelectInst>(user)) return use.getOperandNo() == 0 ? gain::always : gain::none;
    return user.getOpcode() == Instruction::Mul ? gain::if_small : gain::none;
  }

  bool guards_loop(const Instruction& branch) const {
    return any_of(successors(&branch), [&](const BasicBlock* next) {
      return loops_.isLoopHeader(next) ||
             (next->getSingleSuccessor() && loops_.isLoopHeader(next->getSingleSuccessor()));
    });
  }

  const LoopInfo& loops_;
  value_set in_row_, in_launch_; ///< what changes there
};

} // namespace

void find_gains(kernel& k) {
  const appraiser worth(k);
  for (auto [listed, passed] :
       zip(k.result.parameters,
           drop_begin(k.item->args(), static_cast<unsigned>(parameter::first_invariant))))
    listed.known = worth.of(passed);
}

} // namespace ferry::compiler
