#include "compiler/simd/widen.hpp"

#include "compiler/passes/suspend.hpp"
#include "compiler/simd/wide_memory.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace ferry::compiler {
namespace {

/// A stretch of fewer instructions is cheaper to run with no lanes than to test and skip.
constexpr std::ptrdiff_t min_skipped_size = 10;

/// Emits the control flow of a plan. Masks and phis are variables until the end, so that an edge only has to
/// assign them, wherever control goes next.
class widener {
public:
  widener(kernel& k, const analyzed_item& scalar, unsigned lanes)
      : k_(k), scalar_(scalar), plan_(scalar.plan), shapes_(scalar.values), values_(k, shapes_, lanes),
        memory_(values_, scalar.prepared.units), build_(values_.build),
        mask_type_(wide_type(build_.getInt1Ty(), lanes)) {}

  Function* run(bool masked, const Twine& name) {
    Function& item = scalar_.item;
    wide_ = sibling_of(item, name);
    wide_->removeFnAttr(Attribute::NoReturn);
    for (auto [from, to] : zip(item.args(), wide_->args())) values_.define(from, &to);
    build_.SetInsertPoint(new_block());
    for (AllocaInst* variable : all_of_type<AllocaInst>(item)) memory_.emit_variable(*variable);

    alive_ = new_variable(mask_type_);
    build_.CreateStore(all_lanes(), alive_);
    Value* mask = all_lanes();
    if (masked) {
      Type* lane = build_.getIntNTy(std::clamp(k_.target.vector_bits / values_.lanes, 8U, 32U));
      Value* count = build_.CreateTrunc(argument(*wide_, parameter::count), lane);
      mask =
          build_.CreateICmpSLT(lane_steps(lane, values_.lanes, 1), broadcast(build_, count, values_.lanes));
    }
    BasicBlock* done = new_block();
    ReturnInst::Create(k_.context, done);
    emit_region(plan_.region_at(item.getEntryBlock()), mask, done, nullptr);

    removeUnreachableBlocks(*wide_);
    DominatorTree dominators(*wide_);
    PromoteMemToReg(variables_, dominators);
    return wide_;
  }

private:
  /// A region while it is being emitted.
  struct scope {
    const plan_region& plan;
    BasicBlock* after; ///< where control goes when no lane is left
    scope* outer;      ///< for a loop, the region around it
    unsigned current = 0;
    std::vector<BasicBlock*> starts{};
    std::vector<Value*> masks{};
  };

  BasicBlock* new_block() { return BasicBlock::Create(k_.context, "", wide_); }
  Constant* all_lanes() const { return Constant::getAllOnesValue(mask_type_); }
  Constant* no_lanes() const { return Constant::getNullValue(mask_type_); }

  AllocaInst* new_variable(Type* type) {
    return variables_.emplace_back(IRBuilder<>(&wide_->front(), wide_->front().begin()).CreateAlloca(type));
  }

  /// The variable of a phi, or of the mask of the lanes that have come to a block.
  AllocaInst* variable_of(const Value& original) {
    AllocaInst*& variable = named_[&original];
    if (!variable)
      variable = new_variable(isa<BasicBlock>(original) ? mask_type_ : values_.kept_type(original));
    return variable;
  }

  Value* read(AllocaInst* variable) { return build_.CreateLoad(variable->getAllocatedType(), variable); }

  /// A lane that is off may hold poison, which a plain `and` would spread.
  Value* restrict(Value* mask, Value* condition) {
    return is_full(mask) ? condition : build_.CreateLogicalAnd(mask, condition);
  }

  void emit_region(const plan_region& plan, Value* mask, BasicBlock* after, scope* outer) {
    scope region{plan, after, outer};
    region.masks.resize(plan.nodes.size());
    for (std::size_t count = 0; count < plan.nodes.size(); ++count) region.starts.push_back(new_block());
    if (plan.divergent) build_.CreateStore(mask, variable_of(*plan.loop));
    build_.CreateBr(region.starts[0]);

    build_.SetInsertPoint(region.starts[0]);
    region.masks[0] = plan.divergent ? read(variable_of(*plan.loop)) : mask;
    for (const plan_node& node : drop_begin(plan.nodes)) {
      build_.CreateStore(no_lanes(), variable_of(*node.block));
      // What the lanes left here in the last iteration is dead.
      if (shapes_.is_divergent_join(*node.block))
        for (const PHINode& phi : node.block->phis())
          build_.CreateStore(UndefValue::get(values_.kept_type(phi)), variable_of(phi));
    }
    for (; region.current < plan.nodes.size(); ++region.current) {
      build_.SetInsertPoint(region.starts[region.current]);
      emit_node(region);
    }
  }

  static BasicBlock* start_of(const scope& region, unsigned position) {
    return position == plan_region::end ? region.after : region.starts[position];
  }

  /// Where control goes when the current node's lanes all go to `successor`, or with null, are gone.
  static BasicBlock* route(const scope& region, const BasicBlock* successor) {
    const plan_region& plan = region.plan;
    if (successor && plan.loop && successor == plan.loop->getHeader()) return region.starts[0];
    if (successor && plan.loop && !plan.divergent && !plan.loop->contains(successor))
      return route(*region.outer, successor);
    const unsigned target = successor ? plan.target_of(*successor) : plan_region::end;
    return start_of(region, plan_region::next_after(plan.nodes[region.current], target));
  }

  /// Where control goes when the current node's lanes may have gone to any of its successors.
  static BasicBlock* route_all(const scope& region) {
    const plan_node& node = region.plan.nodes[region.current];
    SmallVector<unsigned> targets;
    for (const BasicBlock* successor : node.successors) targets.push_back(region.plan.target_of(*successor));
    return start_of(region, plan_region::next_after(node, targets));
  }

  void skip_unless(Value* condition, const scope& region) {
    BasicBlock* rest = new_block();
    build_.CreateCondBr(condition, rest, route(region, nullptr));
    build_.SetInsertPoint(rest);
  }

  /// What is done once for all lanes may be safe only because some lane does it.
  bool needs_guard(const plan_node& node) const {
    const BasicBlock& block = *node.block;
    const Loop* loop = plan_.loops().getLoopFor(&block);
    if (node.loop || (loop && loop->getLoopLatch() == &block) ||
        (block.getTerminator()->getNumSuccessors() > 1 && shapes_.uniform(*block.getTerminator())))
      return true;
    std::ptrdiff_t size = 0;
    for (const DomTreeNode* below : depth_first(plan_.dominators().getNode(&block))) {
      size += count_if(*below->getBlock(), [&](const Instruction& instruction) {
        return shapes_.of(instruction).varying && !isa<PHINode, GetElementPtrInst>(instruction) &&
               !instruction.isTerminator();
      });
      if (size >= min_skipped_size) return true;
    }
    return any_of(block, [&](const Instruction& instruction) {
      if (isa<PHINode>(instruction) || instruction.isTerminator()) return false;
      const Value* pointer = getLoadStorePointerOperand(&instruction);
      if (pointer && shapes_.of(*pointer).stride != 0 && !shapes_.interleaved(*pointer)) return false;
      const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
      return instruction.getOpcode() == Instruction::FDiv ||
             (intrinsic && intrinsic->getIntrinsicID() == Intrinsic::sqrt) ||
             !isSafeToSpeculativelyExecute(&instruction);
    });
  }

  void emit_node(scope& region) {
    const plan_node& node = region.plan.nodes[region.current];
    if (node.same_lanes_as == region.current && region.current > 0)
      region.masks[region.current] = read(variable_of(*node.block));
    // Lanes that suspend late in one iteration are missing early in the next.
    if (node.loop) lanes_lost_ |= plan_.loses_lanes(*node.loop);
    Value* mask = lanes_of(region);
    if (node.may_be_empty && needs_guard(node)) skip_unless(any_lane(build_, mask), region);

    if (node.loop)
      return emit_region(*node.loop, mask, node.varying_choice ? route_all(region) : route(region, nullptr),
                         &region);
    memory_.find_groups(*node.block);
    for (Instruction& instruction : *node.block) {
      build_.SetCurrentDebugLocation(instruction.getDebugLoc());
      if (isa<PHINode>(instruction))
        values_.define(instruction, read(variable_of(instruction)));
      else if (instruction.isTerminator())
        emit_terminator(region, mask);
      else if (wide_memory::handles(instruction) && !shapes_.uniform(instruction))
        memory_.emit(instruction, mask);
      else if (!isa<AllocaInst>(instruction) && !calls(instruction, leave_function))
        values_.emit(instruction, mask);
    }
  }

  Value* lanes_of(const scope& region) {
    const unsigned source = region.plan.nodes[region.current].same_lanes_as;
    Value* mask = region.masks[source];
    if (!lanes_lost_ || values_.leaving) return mask;
    return is_full(mask) ? read(alive_) : build_.CreateAnd(mask, read(alive_));
  }

  /// Moves the lanes of `mask` along an edge. The phis are written for all of `present`, the lanes of `from`,
  /// which is cheaper and harmless: one that comes to `to` later writes them again.
  void take_edge(const BasicBlock& from, BasicBlock& to, Value* mask, Value* present) {
    for (const PHINode& phi : to.phis()) {
      Value& incoming = *phi.getIncomingValueForBlock(&from);
      if (isa<UndefValue>(incoming)) continue;
      Value* value = shapes_.of(phi).varying ? values_.vector(incoming) : values_.kept(incoming);
      AllocaInst* variable = variable_of(phi);
      build_.CreateStore(
          shapes_.is_divergent_join(to) ? blend(build_, present, value, read(variable)) : value, variable);
    }
    const Loop* loop = plan_.loops().getLoopFor(&to);
    if (loop && loop->getHeader() == &to && loop->contains(&from))
      build_.CreateStore(mask, variable_of(*loop));
    else if (!plan_.is_leaving(to))
      build_.CreateStore(build_.CreateOr(read(variable_of(to)), mask), variable_of(to));
  }

  /// Emits the code by which the lanes of `mask` suspend, and goes on in `after`.
  void emit_leaving(const BasicBlock& from, BasicBlock& to, Value* mask, BasicBlock* after) {
    take_edge(from, to, mask, mask);
    const bool outer = std::exchange(values_.leaving, true);
    emit_region(plan_.region_at(to), mask, after, nullptr);
    values_.leaving = outer;
  }

  void emit_terminator(scope& region, Value* mask) {
    const plan_node& node = region.plan.nodes[region.current];
    BasicBlock& from = *node.block;
    auto* branch = dyn_cast<BranchInst>(from.getTerminator());
    if (!branch) {
      build_.CreateBr(route(region, nullptr));
      return;
    }
    const bool uniform = shapes_.uniform(*branch);
    SmallVector<Value*, 2> masks(branch->getNumSuccessors(), mask);
    if (!uniform) {
      Value* condition = values_.vector(*branch->getCondition());
      masks = {restrict(mask, condition), restrict(mask, build_.CreateNot(condition))};
    }

    for (unsigned side = 0; side < masks.size(); ++side) {
      BasicBlock& to = *branch->getSuccessor(side);
      if (!plan_.is_leaving(to)) continue;
      BasicBlock *leaves = new_block(), *stays = new_block(), *left = new_block();
      Value* taken = uniform ? values_.kept(*branch->getCondition()) : any_lane(build_, masks[side]);
      build_.CreateCondBr(uniform && side == 1 ? build_.CreateNot(taken) : taken, leaves, stays,
                          MDBuilder(k_.context).createUnlikelyBranchWeights());
      build_.SetInsertPoint(leaves);
      emit_leaving(from, to, masks[side], left);
      build_.SetInsertPoint(left);
      build_.CreateStore(build_.CreateAnd(read(alive_), build_.CreateNot(masks[side])), alive_);
      build_.CreateCondBr(uniform ? build_.getFalse() : any_lane(build_, masks[1 - side]), stays,
                          route(region, nullptr));
      build_.SetInsertPoint(stays);
      lanes_lost_ |= !uniform || !node.waiting.empty() || under_divergence(region);
      // Until a lane really suspends, the mask is the one before the check, and costs nothing.
      if (!uniform) masks[1 - side] = lanes_of(region);
    }

    if (node.successors.size() == 2 && uniform) {
      BasicBlock* sides[] = {new_block(), new_block()};
      build_.CreateCondBr(values_.kept(*branch->getCondition()), sides[0], sides[1],
                          branch->getMetadata(LLVMContext::MD_prof));
      for (const unsigned side : {0U, 1U}) {
        build_.SetInsertPoint(sides[side]);
        take_edge(from, *branch->getSuccessor(side), mask, mask);
        build_.CreateBr(route(region, branch->getSuccessor(side)));
      }
      return;
    }
    Value* again = nullptr;
    for (unsigned side = 0; side < masks.size(); ++side) {
      BasicBlock& to = *branch->getSuccessor(side);
      if (plan_.is_leaving(to)) continue;
      take_edge(from, to, masks[side], mask);
      if (region.plan.loop && &to == region.plan.loop->getHeader()) again = masks[side];
    }
    if (!node.varying_choice)
      build_.CreateBr(route(region, node.successors.empty() ? nullptr : node.successors[0]));
    else if (again)
      build_.CreateCondBr(any_lane(build_, again), region.starts[0], region.after);
    else
      build_.CreateBr(route_all(region));
  }

  /// Whether lanes may be waiting anywhere outside the current node's own region.
  static bool under_divergence(const scope& region) {
    if (region.plan.divergent) return true;
    const scope* outer = region.outer;
    return outer && (!outer->plan.nodes[outer->current].waiting.empty() || under_divergence(*outer));
  }

  /// The variable of the mask of the lanes that go round a loop again.
  AllocaInst* variable_of(const Loop& loop) {
    AllocaInst*& variable = again_[&loop];
    if (!variable) variable = new_variable(mask_type_);
    return variable;
  }

  kernel& k_;
  const analyzed_item& scalar_;
  const linear_plan& plan_;
  const shapes& shapes_;
  wide_values values_;
  wide_memory memory_;
  IRBuilder<>& build_;
  Type* mask_type_;
  Function* wide_ = nullptr;
  std::vector<AllocaInst*> variables_;
  DenseMap<const Value*, AllocaInst*> named_;
  DenseMap<const Loop*, AllocaInst*> again_;
  AllocaInst* alive_ = nullptr; ///< the lanes that have not suspended
  bool lanes_lost_ = false;     ///< `alive_` may differ from all lanes here
};

} // namespace

Function* widen(kernel& k, const analyzed_item& scalar, unsigned lanes, bool masked, const Twine& name) {
  return widener(k, scalar, lanes).run(masked, name);
}

} // namespace ferry::compiler
