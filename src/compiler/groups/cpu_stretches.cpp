#include "compiler/groups/cpu_stretches.hpp"

#include "compiler/groups/divergence.hpp"
#include "compiler/passes/frames.hpp"
#include "compiler/passes/private_memory.hpp"
#include "compiler/passes/safepoints.hpp"
#include "compiler/simd/prepare.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace ferry::compiler {
namespace {

/// Writes a counter that starts at a different place in each item as that place plus a uniform counter. Kept
/// whole for each item, it would lose its stride.
void share_counter(PHINode& counter, const Loop& loop, const group_divergence& items) {
  using namespace PatternMatch;
  Value* start = counter.getIncomingValueForBlock(loop.getLoopPreheader());
  auto* next = dyn_cast<Instruction>(counter.getIncomingValueForBlock(loop.getLoopLatch()));
  auto* address = dyn_cast_or_null<GetElementPtrInst>(next);
  Value* step = address && address->getPointerOperand() == &counter && address->getNumIndices() == 1
                    ? address->getOperand(1)
                    : nullptr;
  if (!next || items.uniform(*start) ||
      (!step && !match(next, m_c_Add(m_Specific(&counter), m_Value(step)))) || !loop.isLoopInvariant(step) ||
      !items.uniform(*step))
    return;

  IRBuilder<> build(&counter);
  PHINode* gone = build.CreatePHI(build.getInt64Ty(), 2);
  build.SetInsertPoint(next);
  Value* further = build.CreateAdd(gone, build.CreateSExtOrTrunc(step, gone->getType()));
  gone->addIncoming(build.getInt64(0), loop.getLoopPreheader());
  gone->addIncoming(further, loop.getLoopLatch());
  build.SetInsertPoint(loop.getHeader()->getFirstInsertionPt());
  Value* now = address ? build.CreateGEP(address->getSourceElementType(), start, gone)
                       : build.CreateTrunc(build.CreateAdd(build.CreateSExt(start, gone->getType()), gone),
                                           counter.getType(), "", false, next->hasNoSignedWrap());
  counter.replaceAllUsesWith(now);
}

void share_counters(kernel& k, ArrayRef<stretch> stretches) {
  const group_divergence items(k, stretches);
  for (const Loop* loop : k.passes.fresh_analyses().getResult<LoopAnalysis>(*k.item).getLoopsInPreorder())
    if (loop->isLoopSimplifyForm() &&
        any_of(loop->blocks(), [](const BasicBlock* block) { return has_meeting(*block); }))
      for (PHINode* counter : to_vector(make_pointer_range(loop->getHeader()->phis())))
        if (counter->getType()->isIntOrPtrTy() && counter->getType()->getScalarSizeInBits() <= 64)
          share_counter(*counter, *loop, items);
  k.passes.run(*k.item, "dce");
}

bool lives_across_a_point(AllocaInst& variable, ArrayRef<stretch> stretches) {
  const private_memory memory(variable);
  block_set using_blocks;
  for (const Instruction* access : memory.accesses()) using_blocks.insert(access->getParent());
  const block_set before_use = blocks_that_may_reach(
      *variable.getFunction(), [&](const BasicBlock& block) { return using_blocks.contains(&block); });
  block_set after_use;
  for (const BasicBlock* block : using_blocks)
    after_use.insert_range(
        reachable_blocks(*block, [&](const BasicBlock& seen) { return after_use.contains(&seen); }));
  return any_of(stretches.drop_front(), [&](const stretch& one) {
    return !memory.movable() || (after_use.contains(one.start) && before_use.contains(one.start));
  });
}

/// Each unit of such an array gets a column, so that lanes with the same index access a vector.
void move_arrays_to_frames(kernel& k, ArrayRef<stretch> stretches) {
  SmallVector<AllocaInst*, 32> arrays = all_of_type<AllocaInst>(*k.item);
  erase_if(arrays, [&](AllocaInst* variable) { return !lives_across_a_point(*variable, stretches); });
  if (arrays.empty()) return;
  interleaving units;
  lay_out_private_memory(*k.item, units);
  for (AllocaInst* variable : arrays) {
    const std::uint64_t field = add_field(k, *variable);
    if (const unsigned unit = units.lookup(variable))
      for (const private_memory memory(*variable); Instruction* access : memory.accesses()) {
        IRBuilder<> build(access);
        Value* offset = cast<GetElementPtrInst>(address_of(*access))->getOperand(1);
        address_of(*access) =
            build.CreatePtrAdd(frame_field(k, build, field, unit),
                               build.CreateMul(offset, build.getInt64(k.result.frame_capacity)));
        setLoadStoreAlignment(access, Align(unit));
      }
    pin_in_frame(k, *variable, field);
  }
}

/// Computes a value again from the parameters that all items share, in a function of the same parameters.
/// Null if it takes more than those.
Value* compute_for_group(IRBuilderBase& build, Value& value, unsigned depth = 0) {
  if (auto* passed = dyn_cast<Argument>(&value))
    return passed->getArgNo() < static_cast<unsigned>(parameter::group_z)
               ? nullptr
               : build.GetInsertBlock()->getParent()->getArg(passed->getArgNo());
  auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction) return &value;
  if (depth == 6 || isa<PHINode>(value) || instruction->mayReadOrWriteMemory() ||
      !isSafeToSpeculativelyExecute(instruction))
    return nullptr;
  SmallVector<Value*, 3> operands;
  for (Value* operand : instruction->operands())
    if (!operands.emplace_back(compute_for_group(build, *operand, depth + 1))) return nullptr;
  Instruction* copy = build.Insert(instruction->clone());
  for (auto [use, operand] : zip(copy->operands(), operands)) use = operand;
  return copy;
}

bool decides_the_end(const BranchInst& branch) {
  const auto ends_from = [&](unsigned side) {
    block_set ends = reachable_blocks(*branch.getSuccessor(side));
    ends.remove_if([](const BasicBlock* block) { return !returns(*block); });
    return ends;
  };
  const block_set first = ends_from(0), second = ends_from(1);
  return !first.empty() && !second.empty() &&
         none_of(first, [&](const BasicBlock* end) { return second.contains(end); });
}

void split_at_common_branch(cpu_stretch& one) {
  Function& whole = *one.sides.front();
  IRBuilder<> build(whole.getContext());
  for (BranchInst* branch : all_of_type<BranchInst>(whole)) {
    if (!branch->isConditional() || !decides_the_end(*branch)) continue;
    Function* choice =
        Function::Create(FunctionType::get(build.getInt1Ty(), whole.getFunctionType()->params(), false),
                         GlobalValue::InternalLinkage, "choice", whole.getParent());
    build.SetInsertPoint(BasicBlock::Create(whole.getContext(), "", choice));
    Value* condition = compute_for_group(build, *branch->getCondition());
    if (!condition) {
      choice->eraseFromParent();
      continue;
    }
    build.CreateRet(build.CreateFreeze(condition));
    one.choice = choice;
    branch->setCondition(build.getFalse());
    one.sides.push_back(copy_function(whole, "stretch"));
    branch->setCondition(build.getTrue());
    return;
  }
}

class cutter {
public:
  explicit cutter(kernel& k) : k_(k), item_(*k.item) {}

  cpu_stretches run() {
    k_.passes.run(item_, "loop-simplify");
    share_counters(k_, find_stretches(item_));
    move_arrays_to_frames(k_, find_stretches(item_));
    const SmallVector<stretch> stretches = find_stretches(item_);
    const group_divergence items(k_, stretches);
    kept_ = keep_across_points(k_, stretches, &items);
    find_scopes();

    SmallVector<Type*> types(item_.getFunctionType()->params());
    types.push_back(Type::getInt1Ty(k_.context));
    k_.kept_samples.push_back(nullptr);
    for (const kept_value& kept : kept_) {
      fields_.push_back(add_field(k_, *kept.variable));
      if (!kept.once) continue;
      types.push_back(kept.variable->getAllocatedType());
      made_.kept_once.push_back(fields_.back());
      k_.kept_samples.push_back(sample_of(kept));
    }
    type_ = FunctionType::get(item_.getReturnType(), types, false);
    made_.may_be_apart = !calls_of(*k_.module, safepoint_function).empty() ||
                         any_of(k_.result.exits, [](const detail::exit_point& exit) {
                           return exit.ends == detail::exit_point::outcome::goes_on;
                         });
    for (const stretch& one : stretches) made_.all.push_back(extract(one, items.may_part(one)));
    return made_;
  }

private:
  void find_scopes() {
    SetVector<Metadata*> scopes;
    for (const Instruction& access : instructions(item_))
      if (const MDNode* own = access.getMetadata(LLVMContext::MD_alias_scope))
        for (const MDOperand& scope : own->operands()) scopes.insert(scope.get());
    all_scopes_ = MDNode::get(k_.context, scopes.getArrayRef());
  }

  /// What it is in the first turn of the loops around it, or else 0.
  Constant* sample_of(const kept_value& kept) const {
    DenseMap<const Value*, Constant*> known;
    for (const Argument& passed : item_.args()) known[&passed] = sample_of_parameter(k_, passed);
    Constant* first = fold_value(*kept.value, known, /*first_turn=*/true);
    Type* type = kept.variable->getAllocatedType();
    return first && first->getType() == type && !isa<UndefValue>(first) ? first
                                                                        : Constant::getNullValue(type);
  }

  void keep_apart(Instruction& access) const { access.setMetadata(LLVMContext::MD_noalias, all_scopes_); }

  cpu_stretch extract(const stretch& one, bool may_part) {
    Function* function = Function::Create(type_, GlobalValue::InternalLinkage, "stretch", *k_.module);
    function->setAttributes(item_.getAttributes().removeFnAttribute(k_.context, Attribute::NoReturn));
    ValueToValueMapTy values;
    for (auto [from, to] : zip(item_.args(), function->args())) values[&from] = &to;
    IRBuilder<> build(BasicBlock::Create(k_.context, "", function));
    for (AllocaInst* variable : all_of_type<AllocaInst>(item_))
      values[variable] = build.Insert(variable->clone());
    const stretch_copy copy = copy_stretch(one, *function, values);
    build.CreateBr(copy.blocks.front());

    cpu_stretch made{one.point, {function}, nullptr, detail::parted};
    if (!may_part && copy.ends.empty())
      made.next = 0;
    else if (!may_part)
      made.next = all_equal(make_second_range(copy.ends))
                      ? std::optional<std::int32_t>(copy.ends.front().second)
                      : std::nullopt;
    made_.may_be_apart |= may_part;
    for (const auto& [block, point] : copy.ends) {
      build.SetInsertPoint(block);
      if (may_part || !made.next)
        keep_apart(
            *build.CreateStore(build.getInt32(point),
                               may_part ? frame_field(k_, build, detail::waiting_offset, sizeof(std::int32_t))
                                        : build.CreatePtrAdd(argument(*function, parameter::frames),
                                                             build.getInt64(next_point_offset))));
      build.CreateRetVoid();
    }
    k_.passes.run(*function, "instsimplify");
    Argument* passed = function->getArg(item_.arg_size());
    for (const auto [kept, field] : zip(kept_, fields_)) {
      passed += kept.once;
      if (Value* used = values[kept.variable])
        place(*cast<AllocaInst>(used), field, kept.once ? passed : nullptr);
    }
    split_at_common_branch(made);
    for (Function* side : made.sides) k_.passes.run(*side, "sroa,early-cse,simplifycfg,adce");
    return made;
  }

  /// A stretch loads at its start and stores at its ends, so what it stores as it was loaded is there
  /// already.
  void place(AllocaInst& variable, std::uint64_t field, Argument* passed) const {
    for (User* user : to_vector(variable.users()))
      if (auto* store = dyn_cast<StoreInst>(user);
          store && isa<LoadInst>(store->getValueOperand()) &&
          getLoadStorePointerOperand(store->getValueOperand()) == &variable)
        store->eraseFromParent();
    for (User* user : to_vector(variable.users()))
      if (auto* load = dyn_cast<LoadInst>(user); load && passed)
        replace_and_erase(*load, passed);
      else
        keep_apart(*cast<Instruction>(user));
    IRBuilder<> build(&variable);
    if (passed)
      replace_and_erase(variable, frame_field(k_, build, field, 0));
    else
      pin_in_frame(k_, variable, field);
  }

  kernel& k_;
  Function& item_;
  SmallVector<kept_value> kept_;
  SmallVector<std::uint64_t> fields_;
  FunctionType* type_ = nullptr;
  MDNode* all_scopes_ = nullptr;
  cpu_stretches made_;
};

} // namespace

cpu_stretches cut_for_cpu(kernel& k) { return cutter(k).run(); }

Function* for_waiting_items(const kernel& k, Function& side, unsigned point, unsigned together_position) {
  Function* copy = copy_function(side, "waiting");
  if (point == 0) return copy;
  for (AllocaInst* variable : all_of_type<AllocaInst>(*copy))
    if (variable != &copy->front().front()) variable->moveBefore(copy->front().begin());
  const BasicBlock::iterator first = copy->front().getFirstNonPHIOrDbgOrAlloca();
  IRBuilder<> build(&copy->front(), first);
  Value* waits_at = build.CreateLoad(build.getInt32Ty(),
                                     frame_field(k, build, detail::waiting_offset, sizeof(std::int32_t)));
  Value* runs = build.CreateLogicalOr(copy->getArg(together_position),
                                      build.CreateICmpEQ(waits_at, build.getInt32(point)));
  ReplaceInstWithInst(SplitBlockAndInsertIfThen(build.CreateNot(runs), first, true),
                      ReturnInst::Create(copy->getContext()));
  return copy;
}

} // namespace ferry::compiler
