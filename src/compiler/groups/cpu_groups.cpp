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
};

class stretch_builder {
public:
  stretch_builder(kernel& k, const cpu_stretches& stretches, const cpu_stretch& own)
      : k_(k), stretches_(stretches), own_(own), build_(k.context),
        together_(static_cast<unsigned>(parameter::first_invariant) + k.invariants.size()) {}

  /// Returns `i64 (worker)`.
  Function* run(FunctionType* type) {
    k_.item = own_.item;
    const interior inside =
        k_.request.optimize ? split_interior(k_) : interior{copy_function(*k_.item, "interior")};
    note_checks(k_, *inside.item);
    const version quick = make_version(*inside.item, true);
    version general;
    if (inside.bounds || (stretches_.may_be_apart && own_.point != 0)) {
      const std::vector<detail::remark> notes = k_.result.notes; // they are about the code that runs most
      k_.item = for_waiting_items(k_, own_, together_);
      general = make_version(k_.request.optimize ? *affine_copy(k_) : *k_.item, false);
      k_.result.notes = notes;
    }

    Function* function = Function::Create(type, GlobalValue::InternalLinkage, "ferry_stretch", *k_.module);
    function->addFnAttr(Attribute::NoInline);
    build_.SetInsertPoint(BasicBlock::Create(k_.context, "", function));
    read_worker(function->getArg(0));
    Instruction* end = build_.CreateUnreachable();
    Instruction *usual = end, *other = nullptr;
    if (general.step) {
      build_.SetInsertPoint(end);
      SplitBlockAndInsertIfThenElse(is_inside(inside.bounds), end->getIterator(), &usual, &other);
      run_items(general, other);
    }
    run_items(quick, usual);
    build_.SetInsertPoint(end);
    Value* next = own_.next
                      ? static_cast<Value*>(ConstantInt::getSigned(build_.getInt64Ty(), *own_.next))
                      : build_.CreateZExt(load(build_.getInt32Ty(), at(parameter::frames), next_point_offset),
                                          build_.getInt64Ty());
    build_.CreateRet(next);
    end->eraseFromParent();
    for (CallInst* call : calls_) inline_call(*call);
    lower_safepoints(*function, at(parameter::frames));
    return function;
  }

private:
  version make_version(Function& item, bool is_quick) {
    const auto [depth, height, width] = k_.request.facts.group_size;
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
        prefetch_streams(*made.step);
      if (!masked) jam_copies(made, layout.vectors * layout.rows);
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
    for (const Argument& unused : own_.item->args())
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

  Value* is_inside(Function* bounds) {
    Value* inside = stretches_.may_be_apart ? arguments_[together_] : build_.getTrue();
    if (!bounds) return inside;
    Value* row = call(bounds);
    return build_.CreateAnd({inside, build_.CreateIsNull(build_.CreateExtractValue(row, 0)),
                             build_.CreateICmpSGE(build_.CreateExtractValue(row, 1), at(parameter::size_x))});
  }

  /// Goes on in a loop from 0 up to `end`, which is positive, and returns its counter.
  Value* enter_loop(Value* end, unsigned step) {
    if (const auto* known = dyn_cast<ConstantInt>(end); known && known->getZExtValue() <= step)
      return build_.getInt64(0);
    BasicBlock* before = build_.GetInsertBlock();
    BasicBlock* body = before->splitBasicBlock(build_.GetInsertPoint());
    BasicBlock* after = body->splitBasicBlock(body->begin());
    body->getTerminator()->eraseFromParent();
    build_.SetInsertPoint(body);
    PHINode* counter = build_.CreatePHI(build_.getInt64Ty(), 2);
    auto* next = cast<Instruction>(build_.CreateAdd(counter, build_.getInt64(step), "", true, true));
    build_.CreateCondBr(build_.CreateICmpULT(next, end), body, after);
    counter->addIncoming(build_.getInt64(0), before);
    counter->addIncoming(next, body);
    build_.SetInsertPoint(next);
    return counter;
  }

  void run_items(const version& code, Instruction* before) {
    using enum parameter;
    build_.SetInsertPoint(before);
    at(z) = enter_loop(at(size_z), 1);
    at(y) = enter_loop(at(size_y), code.rows);
    at(x) = enter_loop(at(size_x), code.items);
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
