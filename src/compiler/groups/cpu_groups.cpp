#include "compiler/groups/cpu_groups.hpp"

#include "compiler/groups/cpu_stretches.hpp"
#include "compiler/passes/captures.hpp"
#include "compiler/passes/exits.hpp"
#include "compiler/passes/frames.hpp"
#include "compiler/passes/suspend.hpp"
#include "compiler/simd/costs.hpp"
#include "compiler/simd/interior.hpp"
#include "compiler/simd/jam.hpp"
#include "compiler/simd/lanes.hpp"
#include "compiler/simd/lower_vectors.hpp"
#include "compiler/simd/prefetch.hpp"
#include "compiler/simd/versions.hpp"
#include "compiler/targets/cpu_code.hpp"
#include "compiler/targets/cpu_driver.hpp"
#include "compiler/targets/line_tables.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace ferry::compiler {
namespace {

using detail::cpu_worker;

/// A function that runs `items` neighbours in each of `rows` rows, or fewer if it is masked.
struct version {
  Function* step = nullptr;
  unsigned items = 1, rows = 1;
  bool is_idle = false; ///< all items do the same, so one call stands for them
};

/// Whether an item only stores what all others do too, such as a loop's next turn.
bool is_idle(Function& item) {
  using enum parameter;
  return all_of(std::array{slot, z, y, x}, [&](parameter own) { return argument(item, own)->use_empty(); }) &&
         all_of(instructions(item), [&](const Instruction& instruction) {
           const auto* store = dyn_cast<StoreInst>(&instruction);
           return store ? store->isSimple() &&
                              getUnderlyingObject(store->getPointerOperand()) == argument(item, frames)
                        : !instruction.mayHaveSideEffects() && !isa<UnreachableInst>(instruction);
         });
}

class stretch_builder {
public:
  stretch_builder(kernel& k, const cpu_stretches& stretches, const cpu_stretch& own)
      : k_(k), stretches_(stretches), own_(own), build_(k.context),
        together_(static_cast<unsigned>(parameter::first_invariant) + k.invariants.size()) {}

  /// Returns `i64 (worker)`.
  Function* run(FunctionType* type) {
    Function* function = Function::Create(type, GlobalValue::InternalLinkage, "ferry_stretch", *k_.module);
    function->addFnAttr(Attribute::NoInline);
    build_.SetInsertPoint(BasicBlock::Create(k_.context, "", function));
    read_worker(function->getArg(0));
    Instruction* end = build_.CreateUnreachable();
    Instruction* places[2] = {end};
    build_.SetInsertPoint(end);
    if (own_.choice)
      SplitBlockAndInsertIfThenElse(call(own_.choice), end->getIterator(), &places[0], &places[1]);
    for (const auto [side, place] : zip(own_.sides, places)) run_side(*side, place);

    build_.SetInsertPoint(end);
    build_.CreateRet(
        own_.next ? static_cast<Value*>(ConstantInt::getSigned(build_.getInt64Ty(), *own_.next))
                  : build_.CreateZExt(load(build_.getInt32Ty(), at(parameter::frames), next_point_offset),
                                      build_.getInt64Ty()));
    end->eraseFromParent();
    for (CallInst* call : calls_) inline_call(*call);
    lower_safepoints(*function, at(parameter::frames));
    return function;
  }

private:
  void run_side(Function& side, Instruction* end) {
    k_.item = &side;
    const interior inside =
        k_.request.optimize ? split_interior(k_) : interior{copy_function(side, "interior")};
    note_checks(k_, *inside.item);
    const version quick = make_version(*inside.item, true, !inside.wide_borders);
    version general;
    if (inside.bounds || (stretches_.may_be_apart && own_.point != 0)) {
      const std::vector<detail::remark> notes = k_.result.notes; // they are about the code that runs most
      if (stretches_.may_be_apart) k_.item = for_waiting_items(k_, side, own_.point, together_);
      general = make_version(k_.request.optimize ? *affine_copy(k_) : *k_.item, false, false);
      k_.result.notes = notes;
    }

    build_.SetInsertPoint(end);
    Value *zero = build_.getInt64(0), *width = at(parameter::size_x);
    if (!general.step) {
      run_items(quick, zero, width);
    } else if (!inside.wide_borders) {
      Instruction *usual = nullptr, *other = nullptr;
      const auto [first, last] = interior_of(inside.bounds, 1);
      SplitBlockAndInsertIfThenElse(build_.CreateICmpEQ(build_.CreateSub(last, first), width),
                                    end->getIterator(), &usual, &other);
      build_.SetInsertPoint(usual);
      run_items(quick, zero, width);
      build_.SetInsertPoint(other);
      run_items(general, zero, width);
    } else {
      const auto [first, last] = interior_of(inside.bounds, std::max(quick.items, general.items));
      Value* length = build_.CreateSub(last, first);
      build_.SetInsertPoint(
          SplitBlockAndInsertIfThen(build_.CreateICmpULT(length, width), end->getIterator(), false));
      run_items(general, zero, build_.CreateSub(width, length), [&](Value* x) {
        return build_.CreateSelect(build_.CreateICmpULT(x, first), x, build_.CreateAdd(x, length));
      });
      build_.SetInsertPoint(end);
      build_.SetInsertPoint(
          SplitBlockAndInsertIfThen(build_.CreateIsNotNull(length), end->getIterator(), false));
      run_items(quick, first, last);
    }
  }

  version make_version(Function& item, bool is_quick, bool whole_rows) {
    const auto [depth, height, width] = k_.request.facts.group_size;
    if (is_idle(item)) return {.step = &item, .is_idle = true};
    std::string obstacle = !k_.request.simd ? "FERRY_DISABLE has simd"
                           : width == 1     ? "a group's rows have one item"
                                            : "";
    const std::unique_ptr<analyzed_item> scalar =
        obstacle.empty() ? analyze_for_lanes(k_, item, obstacle) : nullptr;
    if (!scalar) {
      k_.note("not vectorized: " + obstacle);
      return_on_leave(item);
      return {&item};
    }
    vector_layout layout = choose_layout(k_, *scalar);
    // A row of unknown length is more likely to fill a short vector.
    const unsigned most = width > 0 ? std::max<unsigned>(PowerOf2Ceil(width), 4) : k_.target.vector_bits / 32;
    const unsigned lanes =
        std::min(layout.lanes, is_quick ? most : std::min(most, k_.target.vector_bits / 32));
    const bool masked = width == 0 || width % lanes != 0;
    version made{widen_and_tidy(k_, *scalar, lanes, masked, "step"), lanes};
    if (is_quick) {
      if (k_.result.guards.exceeds_cache && k_.request.facts.rank == 1 && !layout.has_loops)
        prefetch_streams(*made.step, true);
      if (!masked && whole_rows) jam_copies(made, layout.vectors * layout.rows);
      k_.result.lanes = std::max<int>(k_.result.lanes, lanes);
    }
    lower_vectors(k_, *made.step, false);
    return made;
  }

  /// Rows have their own uniform values, so they can share a step only if no lane ever branches.
  void jam_copies(version& made, unsigned copies) const {
    const auto [depth, height, width] = k_.request.facts.group_size;
    const jam_step across[] = {{parameter::x, made.items}, {parameter::slot, made.items}},
                   down[] = {{parameter::y, 1}, {parameter::slot, width}};
    const unsigned vectors =
        can_jam(*made.step, across) ? std::gcd(std::min(copies, 4U), width / made.items) : 1;
    jam(*made.step, across, vectors);
    made.items *= vectors;
    if (any_of(instructions(*made.step), is_any_lane) || !can_jam(*made.step, down)) return;
    made.rows = std::gcd(copies / vectors, unsigned(height));
    jam(*made.step, down, made.rows);
  }

  Value* load(Type* type, Value* base, std::uint64_t offset) {
    return build_.CreateLoad(type, build_.CreatePtrAdd(base, build_.getInt64(offset)));
  }

  Value*& at(parameter which, unsigned axis = 0) { return arguments_[static_cast<unsigned>(which) + axis]; }

  void read_worker(Value* worker) {
    for (const Argument& unused : own_.sides.front()->args())
      arguments_.push_back(Constant::getNullValue(unused.getType()));
    Type *pointer = build_.getPtrTy(), *index = build_.getInt64Ty();
    at(parameter::frames) = load(pointer, worker, offsetof(cpu_worker, frames));
    at(parameter::closure) = load(pointer, worker, offsetof(cpu_worker, closure));
    at(parameter::in) = load(pointer, worker, offsetof(cpu_worker, in));
    for (unsigned axis = 0; axis < 3; ++axis) {
      const std::uint64_t offset = axis * sizeof(index_t), fixed = k_.request.facts.group_size[axis];
      at(parameter::group_z, axis) = load(index, worker, offsetof(cpu_worker, group) + offset);
      at(parameter::count_z, axis) = load(index, worker, offsetof(cpu_worker, group_count) + offset);
      at(parameter::size_z, axis) = fixed > 0 || int(axis) < 3 - k_.request.facts.rank
                                        ? build_.getInt64(std::max<std::uint64_t>(fixed, 1))
                                        : load(index, worker, offsetof(cpu_worker, group_size) + offset);
    }
    copy(load_invariants(k_, build_, at(parameter::closure)), &at(parameter::first_invariant));
    arguments_[together_] =
        build_.CreateIsNotNull(load(build_.getInt8Ty(), worker, offsetof(cpu_worker, together)));
    for (const auto [passed, field] : zip(drop_begin(arguments_, together_ + 1), stretches_.kept_once))
      passed = load(passed->getType(), at(parameter::frames),
                    detail::frame_header + field * k_.result.frame_capacity);
  }

  CallInst* call(Function* callee) { return calls_.emplace_back(build_.CreateCall(callee, arguments_)); }

  /// The part of each row that the quick version may run, in whole steps of `items`.
  std::pair<Value*, Value*> interior_of(Function* bounds, std::uint64_t items) {
    Value *width = at(parameter::size_x), *first = build_.getInt64(0), *last = width;
    if (bounds) {
      Value* row = call(bounds);
      first = build_.CreateAnd(
          build_.CreateAdd(build_.CreateExtractValue(row, 0), build_.getInt64(items - 1)), -items);
      last = build_.CreateExtractValue(row, 1);
      last = build_.CreateSelect(build_.CreateICmpULT(last, width), build_.CreateAnd(last, -items), width);
    }
    if (stretches_.may_be_apart) last = build_.CreateSelect(arguments_[together_], last, build_.getInt64(0));
    return {build_.CreateBinaryIntrinsic(Intrinsic::umin, first, last), last};
  }

  /// Goes on in a loop from `first` up to `end`, which is greater, and returns its counter.
  Value* enter_loop(Value* first, Value* end, unsigned step) {
    if (const auto* known = dyn_cast<ConstantInt>(end); known && known->getZExtValue() <= step) return first;
    BasicBlock* before = build_.GetInsertBlock();
    BasicBlock* body = before->splitBasicBlock(build_.GetInsertPoint());
    BasicBlock* after = body->splitBasicBlock(body->begin());
    body->getTerminator()->eraseFromParent();
    build_.SetInsertPoint(body);
    PHINode* counter = build_.CreatePHI(build_.getInt64Ty(), 2);
    auto* next = cast<Instruction>(build_.CreateAdd(counter, build_.getInt64(step), "", true, true));
    build_.CreateCondBr(build_.CreateICmpULT(next, end), body, after);
    counter->addIncoming(first, before);
    counter->addIncoming(next, body);
    build_.SetInsertPoint(next);
    return counter;
  }

  /// Runs a part of each row. `moved` gives the x for the loop's counter.
  void run_items(const version& code, Value* first, Value* last,
                 function_ref<Value*(Value*)> moved = nullptr) {
    using enum parameter;
    if (code.is_idle) {
      at(z) = at(y) = at(x) = at(slot) = build_.getInt64(0);
      at(count) = build_.getInt64(1);
      call(code.step);
      return;
    }
    at(z) = enter_loop(build_.getInt64(0), at(size_z), 1);
    at(y) = enter_loop(build_.getInt64(0), at(size_y), code.rows);
    at(x) = enter_loop(first, last, code.items);
    if (moved) at(x) = moved(at(x));
    at(slot) = build_.CreateAdd(
        build_.CreateMul(build_.CreateAdd(build_.CreateMul(at(z), at(size_y)), at(y)), at(size_x)), at(x));
    at(count) = build_.CreateBinaryIntrinsic(Intrinsic::umin, build_.CreateSub(at(size_x), at(x)),
                                             build_.getInt64(code.items));
    call(code.step);
  }

  kernel& k_;
  const cpu_stretches& stretches_;
  const cpu_stretch& own_;
  IRBuilder<> build_;
  unsigned together_;
  SmallVector<Value*> arguments_;
  SmallVector<CallInst*> calls_;
};

/// Lanes take their turns in order, so nothing else can come between the load and the store.
void lower_private_atomics(Function& function) {
  for (Instruction* access : all_of_type(function)) {
    if (getAtomicSyncScopeID(access) != SyncScope::SingleThread) continue;
    if (auto* update = dyn_cast<AtomicRMWInst>(access))
      lowerAtomicRMWInst(update);
    else if (auto* exchange = dyn_cast<AtomicCmpXchgInst>(access))
      lowerAtomicCmpXchgInst(exchange);
  }
}

} // namespace

void build_group_driver(kernel& k) {
  const double cycles = scalar_cycles(k, *k.item);
  k.item->setLinkage(GlobalValue::InternalLinkage);
  const cpu_stretches stretches = cut_for_cpu(k);

  IRBuilder<> build(k.context);
  Type* index = build.getInt64Ty();
  Function* run = Function::Create(FunctionType::get(index, {build.getPtrTy(), index, index}, false),
                                   GlobalValue::ExternalLinkage, "ferry_run", *k.module);
  BasicBlock* entry = BasicBlock::Create(k.context, "", run);
  SwitchInst* choice = nullptr;
  SmallVector<Function*> functions;
  for (const cpu_stretch& one : stretches.all) {
    functions.push_back(
        stretch_builder(k, stretches, one).run(FunctionType::get(index, {build.getPtrTy()}, false)));
    build.SetInsertPoint(BasicBlock::Create(k.context, "", run));
    CallInst* next = build.CreateCall(functions.back(), run->getArg(0));
    next->setTailCall();
    build.CreateRet(next);
    if (choice)
      choice->addCase(build.getInt64(one.point), next->getParent());
    else
      choice = SwitchInst::Create(run->getArg(1), next->getParent(), stretches.all.size(), entry);
  }
  k.item = nullptr;
  k.passes.run(*k.module, "globaldce");
  for (Function& function : *k.module) lower_private_atomics(function);
  set_cpu_attributes(k);
  k.result.has_lines = settle_line_tables(*k.module, k.request.code->name);
  optimize_drivers(k, functions);

  compile_result& result = k.result;
  result.doubtful = false;
  result.cycles = cycles / result.lanes;
  if (result.lanes > 1)
    k.note(Twine("vectorized for ") + k.target.name + ": " + Twine(result.lanes) + " lanes, in " +
           Twine(functions.size()) + (functions.size() == 1 ? " stretch" : " stretches"));
}

} // namespace ferry::compiler
