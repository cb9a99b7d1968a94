#include "compiler/groups/stretches.hpp"

#include "compiler/groups/divergence.hpp"
#include "compiler/passes/frames.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace ferry::compiler {
namespace {

constexpr unsigned max_recomputed = 24; ///< instructions for one value

bool is_at_hand(const Value& value) { return !isa<Instruction>(value) || isa<AllocaInst>(value); }

bool is_index_arithmetic(const Instruction& instruction) {
  const auto is_index = [](const Value* value) { return value->getType()->isIntOrPtrTy(); };
  return is_index(&instruction) && all_of(instruction.operands(), is_index) && !isa<PHINode>(instruction) &&
         !instruction.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&instruction);
}

class keeper {
public:
  keeper(const kernel& k, const group_divergence* divergence)
      : k_(k), divergence_(divergence), save_(k.module->getContext()), restore_(k.module->getContext()) {}

  SmallVector<kept_value> run(ArrayRef<stretch> stretches) {
    Function& function = *stretches.front().start->getParent();
    block_set starts;
    for (const stretch& one : stretches.drop_front()) starts.insert(one.start);
    const auto live = live_values(function, starts, function.arg_size());
    for (const stretch& one : stretches.drop_front()) {
      save_.SetInsertPoint(one.call);
      restore_.SetInsertPoint(one.start->getTerminator());
      apart_ = divergence_ && !divergence_->in_step() && k_.result.groups.points[one.point - 1].of_lanes();
      restored_.clear();
      point_ = one.point;
      for (Value* value : live.lookup(one.start)) restore(value);
    }
    share_variables();
    for (const auto& [value, others] : definitions_) add_definitions(*value, others);
    return kept_;
  }

private:
  bool uniform(const Value& value) const { return divergence_ && divergence_->uniform(value); }

  /// Of computing the value again. A uniform operand costs a varying value nothing, and can always be kept.
  unsigned cost(const Value& value) {
    if (is_at_hand(value)) return 0;
    if (const auto known = costs_.find(&value); known != costs_.end()) return known->second;
    const auto& instruction = cast<Instruction>(value);
    unsigned total = is_index_arithmetic(instruction) ? 1 : max_recomputed + 1;
    for (const Value* operand : instruction.operands()) {
      if (total > max_recomputed) break;
      if (!uniform(*operand) || (uniform(value) && cost(*operand) <= max_recomputed)) total += cost(*operand);
    }
    return costs_[&value] = total;
  }

  Value* restore(Value* value) {
    if (is_at_hand(*value)) return value;
    if (Value* known = restored_.lookup(value)) return known;
    auto* instruction = cast<Instruction>(value);
    Value* result = nullptr;
    if (cost(*value) <= max_recomputed ||
        (value->getType()->isPointerTy() && is_index_arithmetic(*instruction))) {
      Instruction* copy = instruction->clone();
      for (Use& operand : copy->operands()) operand = restore(operand);
      result = restore_.Insert(copy);
    } else {
      AllocaInst* variable = variable_for(*instruction, !apart_ && uniform(*value));
      Type* type = variable->getAllocatedType();
      points_[variable].insert(point_);
      save_.CreateStore(type == value->getType() ? value : save_.CreateZExt(value, type), variable);
      result = restore_.CreateLoad(type, variable);
      if (type != value->getType()) result = restore_.CreateTrunc(result, value->getType());
    }
    definitions_[instruction].emplace_back(restore_.GetInsertBlock(), result);
    return restored_[value] = result;
  }

  AllocaInst* variable_for(Instruction& value, bool once) {
    AllocaInst*& variable = variables_[once][&value];
    if (variable) return variable;
    Type* type = value.getType();
    if (type->isIntegerTy()) type = save_.getIntNTy(PowerOf2Ceil(std::max(8U, type->getIntegerBitWidth())));
    BasicBlock& entry = value.getFunction()->front();
    variable = IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
    kept_.push_back({variable, &value, once});
    return variable;
  }

  /// A phi and what flows into it share one variable where they can, so that a stretch need not copy it.
  void share_variables() {
    for (const kept_value& kept : kept_) {
      SmallSetVector<Value*, 8> sources;
      sources.insert(kept.value);
      for (unsigned next = 0; next < sources.size(); ++next)
        if (auto* phi = dyn_cast<PHINode>(sources[next])) sources.insert_range(phi->incoming_values());
      for (const Value* source : sources) {
        AllocaInst* other = variables_[kept.once].lookup(source);
        if (!other || other == kept.variable || other->use_empty() || kept.variable->use_empty() ||
            any_of(points_[other], [&](unsigned point) { return points_.at(kept.variable).contains(point); }))
          continue;
        other->replaceAllUsesWith(kept.variable);
        points_[kept.variable].insert_range(points_.at(other));
      }
    }
    erase_if(kept_, [](const kept_value& kept) { return kept.variable->use_empty(); });
  }

  const kernel& k_;
  const group_divergence* divergence_;
  IRBuilder<> save_, restore_;
  bool apart_ = false; ///< at this point, items that agree on a value may have come at different turns
  unsigned point_ = 0;
  DenseMap<const AllocaInst*, SmallDenseSet<unsigned>> points_; ///< at which each is in use
  DenseMap<const Value*, unsigned> costs_;
  DenseMap<const Value*, Value*> restored_;
  DenseMap<const Value*, AllocaInst*> variables_[2];
  MapVector<Instruction*, SmallVector<definition>> definitions_;
  SmallVector<kept_value> kept_;
};

BasicBlock* start_before(Instruction& first) {
  BasicBlock* start = first.getParent()->splitBasicBlock(&first);
  start->splitBasicBlock(&first);
  return start;
}

} // namespace

SmallVector<stretch> find_stretches(Function& function) {
  for (AllocaInst* variable : all_of_type<AllocaInst>(function))
    if (variable->isStaticAlloca() && variable != &function.front().front())
      variable->moveBefore(function.front().begin());
  SmallVector<stretch> found{{0, nullptr, start_before(*function.front().getFirstNonPHIOrDbgOrAlloca())}};
  for (CallInst* call : all_of_type<CallInst>(function))
    if (is_meeting(*call)) {
      BasicBlock* start = start_before(*call->getNextNode());
      found.push_back({point_at(*call->getParent()), call, start});
    }
  return found;
}

unsigned point_at(const BasicBlock& block) {
  const Instruction* last = block.getTerminator()->getPrevNode();
  return last && is_meeting(*last) ? cast<ConstantInt>(last->getOperand(0))->getZExtValue() : 0;
}

SmallVector<BasicBlock*> blocks_from(BasicBlock& start, function_ref<bool(unsigned)> passes) {
  SetVector<BasicBlock*, SmallVector<BasicBlock*>> found;
  found.insert(&start);
  for (unsigned next = 0; next < found.size(); ++next)
    if (const unsigned point = point_at(*found[next]); point == 0 || (passes && passes(point)))
      found.insert_range(successors(found[next]));
  return found.takeVector();
}

SmallVector<kept_value> keep_across_points(const kernel& k, ArrayRef<stretch> stretches,
                                           const group_divergence* divergence) {
  return keeper(k, divergence).run(stretches);
}

stretch_copy copy_stretch(const stretch& original, Function& to, ValueToValueMapTy& values) {
  const SmallVector<BasicBlock*> blocks = blocks_from(*original.start);
  const block_set inside(from_range, blocks);
  stretch_copy made;
  for (BasicBlock* block : blocks) {
    BasicBlock* copy = made.blocks.emplace_back(CloneBasicBlock(block, values, "", &to));
    values[block] = copy;
    for (PHINode& phi : copy->phis())
      phi.removeIncomingValueIf([&](unsigned edge) { return !inside.contains(phi.getIncomingBlock(edge)); },
                                false);
    if (const unsigned point = point_at(*block); point != 0 || returns(*block)) {
      made.ends.emplace_back(copy, point);
      if (point != 0) copy->getTerminator()->getPrevNode()->eraseFromParent();
      copy->getTerminator()->eraseFromParent();
    }
  }
  remapInstructionsInBlocks(made.blocks, values);
  return made;
}

} // namespace ferry::compiler
