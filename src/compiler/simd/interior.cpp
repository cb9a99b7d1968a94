#include "compiler/simd/interior.hpp"

#include "compiler/passes/loops.hpp"
#include "compiler/simd/forms.hpp"
#include "compiler/simd/prepare.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

namespace ferry::compiler {
namespace {

using namespace PatternMatch;

class folder {
public:
  folder(kernel& k, Function& item, assumptions& assumed)
      : item_(item), assumed_(assumed), predicts_(k.request.facts.roomy), forms_(item, assumed, predicts_) {
    for (const BasicBlock& block : item)
      if (const auto* branch = dyn_cast<BranchInst>(block.getTerminator()); branch && branch->isConditional())
        for (const unsigned side : {0U, 1U})
          if (is_dead_end(*branch->getSuccessor(side))) note_check(branch->getCondition(), side == 1);
  }

  void run() {
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&item_)) {
      // Nothing is assumed for the sake of code that the interior never runs, or that only leaves it.
      const bool live = block->isEntryBlock() || any_of(predecessors(block), [&](const BasicBlock* before) {
                          return visited_.contains(before) && !forms_.dead_edges.contains({before, block});
                        });
      if (live && !is_dead_end(*block)) {
        visited_.insert(block);
        for (Instruction* instruction : to_vector(make_pointer_range(*block))) visit(*instruction);
      }
      const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
      const auto* known =
          branch && branch->isConditional() ? dyn_cast<ConstantInt>(branch->getCondition()) : nullptr;
      for (const BasicBlock* next : successors(block))
        if (!live || (known && next != branch->getSuccessor(known->isZero() ? 1 : 0)))
          forms_.dead_edges.insert({block, next});
    }
  }

private:
  /// Records what the comparisons in a condition give when its check passes.
  void note_check(Value* condition, bool passes) {
    Value *left = nullptr, *right = nullptr;
    if (match(condition, m_Not(m_Value(left)))) {
      note_check(left, !passes);
    } else if (match(condition, m_LogicalOp(m_Value(left), m_Value(right)))) {
      note_check(left, passes);
      note_check(right, passes);
    } else {
      checks_[condition] = passes;
    }
  }

  void visit(Instruction& instruction) {
    if (isa<LoadInst, StoreInst>(instruction)) forms_.simplify_address(address_of(instruction));
    if (instruction.use_empty()) return;
    if (Value* simpler =
            isa<PHINode>(instruction) ? nullptr : simplifyInstruction(&instruction, item_.getDataLayout()))
      instruction.replaceAllUsesWith(simpler);
    else if (auto* comparison = dyn_cast<ICmpInst>(&instruction))
      decide(*comparison);
    else if (instruction.getType()->isIntegerTy())
      forms_.of(instruction);
  }

  void decide(ICmpInst& comparison) {
    const form left = forms_.of(*comparison.getOperand(0)), right = forms_.of(*comparison.getOperand(1));
    const polynomial difference = left.value - right.value;
    if (!difference.valid()) return;
    const bool varies = forms_.follows_x(difference);
    const auto check = checks_.find(&comparison);
    for (const bool result : {true, false}) {
      const bool wanted = check != checks_.end() ? result == check->second : varies && predicts_;
      if (wanted && forms_.assume_comparison(comparison.getPredicate(), left, right, result)) {
        comparison.replaceAllUsesWith(ConstantInt::getBool(comparison.getContext(), result));
        return;
      }
    }
    // In `for (k = x - r; k <= x + r; ++k)`, all lanes agree.
    if (!varies && forms_.follows_x(left.value) && forms_.assume_exact(left) && forms_.assume_exact(right) &&
        (!comparison.isUnsigned() || assumed_.assume({left.value, right.value})) &&
        (left.bits < 64 ||
         assumed_.assume({difference + detail::small_limit, detail::small_limit - difference}))) {
      IRBuilder<> build(&comparison);
      comparison.replaceAllUsesWith(build.CreateICmp(comparison.getSignedPredicate(),
                                                     assumed_.expand(build, difference), build.getInt64(0)));
    }
  }

  Function& item_;
  assumptions& assumed_;
  bool predicts_;
  form_builder forms_;
  DenseMap<const Value*, bool> checks_;
  block_set visited_;
};

Function* row_division(Module& module, const BinaryOperator& model) {
  Type* type = model.getType();
  const std::string name =
      (Twine("ferry.") + model.getOpcodeName() + "." + Twine(type->getScalarSizeInBits())).str();
  if (Function* known = module.getFunction(name)) return known;
  Function* helper = Function::Create(FunctionType::get(type, {type, type}, false),
                                      GlobalValue::InternalLinkage, name, module);
  for (const char* attribute : {row_division_attribute, per_lane_attribute}) helper->addFnAttr(attribute);
  helper->setSpeculatable();
  helper->setDoesNotAccessMemory();
  helper->setDoesNotThrow();
  helper->setWillReturn();
  IRBuilder<> build(BasicBlock::Create(module.getContext(), "", helper));
  auto* division = BinaryOperator::Create(model.getOpcode(), helper->getArg(0), helper->getArg(1));
  make_division_harmless(build, *division);
  build.CreateRet(build.Insert(division));
  return helper;
}

void outline_row_divisions(kernel& k, Function& item) {
  assumptions known(k, item, false);
  SmallVector<BinaryOperator*, 32> divisions = all_of_type<BinaryOperator>(item);
  erase_if(divisions, [&](const BinaryOperator* division) {
    return !division->isIntDivRem() || !division->getType()->isIntegerTy() ||
           isSafeToSpeculativelyExecute(division) || !known.is_row_invariant(*division);
  });
  for (BinaryOperator* division : divisions)
    replace_and_erase(*division,
                      IRBuilder<>(division).CreateCall(row_division(*k.module, *division),
                                                       {division->getOperand(0), division->getOperand(1)}));
}

interior fold(kernel& k, StringRef name, bool open) {
  interior result{copy_function(*k.item, name)};
  Function& item = *result.item;
  lower_switches(k, item);
  k.passes.run(item, "loop-simplify");
  {
    assumptions assumed(k, item, open);
    folder walk(k, item, assumed);
    walk.run();
    if (!assumed.empty()) {
      result.bounds = assumed.build_bounds();
      result.wide_borders = assumed.wide_borders();
      result.segmented = assumed.has_segments();
    }
  }
  for (BasicBlock& block : item) ConstantFoldTerminator(&block);
  removeUnreachableBlocks(item);
  k.passes.run(item, "adce,simplifycfg");
  simplify_loops(k, item);
  outline_row_divisions(k, item);
  return result;
}

} // namespace

interior split_interior(kernel& k) { return fold(k, "interior", true); }
Function* affine_copy(kernel& k) { return fold(k, "border", false).item; }

} // namespace ferry::compiler
