#include "compiler/groups/gpu_meetings.hpp"

#include "compiler/gpu/portable_ir.hpp"
#include "compiler/groups/divergence.hpp"
#include "compiler/passes/frames.hpp"
#include "compiler/passes/safepoints.hpp"
#include "compiler/passes/suspend.hpp"

#include <ferry/detail/group_calls.hpp>

#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include <map>

namespace ferry::compiler {
namespace {

using kind = detail::meeting_point::kind;

constexpr int returned = 0, stopped = -1; ///< in place of a thread's next point

/// How threads may leave some code.
struct outcomes {
  SmallSetVector<unsigned, 4> points;
  bool may_return = false, may_stop = false, may_part = false;
};

/// Shared memory has a word for each warp, and then two sets of votes, which meetings take in turns: a thread
/// may be voting at one while another still counts at the one before. A vote is the number of its round, so
/// it is never cleared. The first of a set is nonzero once an item has stopped.
constexpr std::uint64_t vote_size = 8, warps = detail::max_group_size / detail::emulated_lanes;

class meeting_lowering {
public:
  meeting_lowering(kernel& k, unsigned lanes)
      : k_(k), item_(*k.item), has_warps_(lanes > 1), build_(k.context) {}

  void run() {
    const SmallVector<stretch> found = find_stretches(item_);
    const group_divergence items(k_, found);
    central_ = !has_warps_ && !items.in_step();
    for (const stretch& one : found) {
      stretches_.try_emplace(one.point, one, items.may_part(one));
      has_idle_ |= items.may_part(one);
    }
    build_.SetInsertPoint(&item_.front(), item_.front().begin());
    next_ = build_.CreateAlloca(build_.getInt32Ty());
    round_ = build_.CreateAlloca(build_.getInt64Ty());
    if (has_warps_) pass_operands_in_variables(found);
    keep_across_points(k_, found, &items);
    may_wait_long_ = !calls_of(*k_.module, safepoint_function).empty();
    // Its type is known only at the end.
    votes_ = new GlobalVariable(*k_.module, build_.getInt8Ty(), false, GlobalValue::ExternalLinkage, nullptr,
                                "", nullptr, GlobalValue::NotThreadLocal, shared_space);

    BasicBlock* first = from_barrier(0);
    item_.front().getTerminator()->setSuccessor(0, first);
    build_.SetInsertPoint(item_.front().getTerminator());
    build_.CreateStore(build_.getInt32(returned), next_);
    build_.CreateStore(build_.getInt64(1), round_);
    set_up_votes();
    removeUnreachableBlocks(item_);
    k_.passes.run(item_, "sroa,instsimplify,simplifycfg,adce");
  }

private:
  const detail::meeting_point& point_of(unsigned point) const { return k_.result.groups.points[point - 1]; }
  bool is_of_warp(unsigned point) const { return has_warps_ && point_of(point).of_lanes(); }
  BasicBlock* new_block() { return BasicBlock::Create(k_.context, "", &item_); }
  Value* read(AllocaInst* variable) { return build_.CreateLoad(variable->getAllocatedType(), variable); }
  Value* is_next(int point) {
    return build_.CreateICmpEQ(read(next_), ConstantInt::getSigned(build_.getInt32Ty(), point));
  }
  void set_next(int point) { build_.CreateStore(ConstantInt::getSigned(build_.getInt32Ty(), point), next_); }

  Value* call(const char* name, Type* result, ArrayRef<Value*> arguments = {}) {
    const auto types = to_vector(map_range(arguments, [](Value* value) { return value->getType(); }));
    FunctionCallee callee = k_.module->getOrInsertFunction(name, FunctionType::get(result, types, false));
    if (!is_contained({primitive::thread, report_hook}, name))
      cast<Function>(callee.getCallee())->setConvergent();
    return build_.CreateCall(callee, arguments);
  }

  Value* ballot(Value* vote) { return call(primitive::ballot, build_.getInt64Ty(), vote); }

  /// Emits `body` for the threads for which `condition` holds, and goes on after it.
  void when(Value* condition, function_ref<void()> body) {
    BasicBlock *then = new_block(), *after = new_block();
    build_.CreateCondBr(condition, then, after);
    build_.SetInsertPoint(then);
    body();
    if (!build_.GetInsertBlock()->getTerminator()) build_.CreateBr(after);
    build_.SetInsertPoint(after);
  }

  /// The whole warp runs a lane operation, between two stretches.
  void pass_operands_in_variables(ArrayRef<stretch> stretches) {
    value_ = build_.CreateAlloca(build_.getInt32Ty());
    lane_ = build_.CreateAlloca(build_.getInt32Ty());
    result_ = build_.CreateAlloca(build_.getInt64Ty());
    for (const stretch& one : stretches.drop_front()) {
      if (!is_of_warp(one.point)) continue;
      build_.SetInsertPoint(one.call);
      build_.CreateStore(one.call->getArgOperand(1), value_);
      build_.CreateStore(one.call->getArgOperand(2), lane_);
      build_.SetInsertPoint(one.start->getSingleSuccessor()->getFirstInsertionPt());
      one.call->replaceAllUsesWith(read(result_));
    }
  }

  /// The ways out of a stretch, or with `whole` out of all that lies before the group's next meeting.
  outcomes outcomes_of(unsigned start, bool whole) const {
    outcomes found;
    SmallSetVector<unsigned, 4> starts;
    starts.insert(start);
    for (unsigned position = 0; position < starts.size(); ++position) {
      const auto& [one, may_part] = stretches_.at(starts[position]);
      found.may_part |= may_part;
      for (const BasicBlock* block : blocks_from(*one.start)) {
        if (const unsigned point = point_at(*block))
          (whole && is_of_warp(point) ? starts : found.points).insert(point);
        found.may_return |= returns(*block);
        found.may_stop |= is_dead_end(*block);
      }
    }
    found.may_stop |= starts.size() > 1 && found.may_part; // lanes may part
    return found;
  }

  /// Whether each thread that has not stopped knows where the others go.
  bool needs_no_vote(const outcomes& ends) const {
    return !ends.may_part && (!has_idle_ || (ends.points.size() == 1 && !ends.may_return));
  }

  /// Emits all that runs between the group's meeting at `point` and its next one.
  BasicBlock* from_barrier(unsigned point) {
    if (BasicBlock* known = heads_.lookup(point)) return known;
    const IRBuilderBase::InsertPointGuard outer(build_);
    BasicBlock* head = heads_[point] = new_block();
    const bool has_meeting = central_ && central_meeting_;
    BasicBlock* meeting = has_meeting ? central_meeting_ : central_meeting_ = new_block();
    build_.SetInsertPoint(head);
    if (central_ && point != 0 && point_of(point).of_lanes()) check_emulated_warps(point);
    DenseMap<unsigned, BasicBlock*> lane_heads;
    emit_stretch(point, meeting, lane_heads);
    if (has_meeting) return head;

    outcomes ends = outcomes_of(point, true);
    if (central_) {
      ends = {{}, true, true, true};
      ends.points.insert_range(drop_begin(make_first_range(stretches_)));
    }
    build_.SetInsertPoint(meeting);
    emit_group_meeting(ends);
    return head;
  }

  void emit_stretch(unsigned point, BasicBlock* meeting, DenseMap<unsigned, BasicBlock*>& lane_heads) {
    ValueToValueMapTy values;
    const stretch_copy copy = copy_stretch(stretches_.at(point).first, item_, values);
    BasicBlock *end = new_block(), *stop = new_block();
    build_.CreateCondBr(has_idle_ && point != 0 ? is_next(int(point)) : build_.getTrue(), copy.blocks.front(),
                        end);
    for (const auto& [block, next] : copy.ends) {
      build_.SetInsertPoint(block);
      set_next(int(next));
      build_.CreateBr(end);
    }
    for (BasicBlock* block : copy.blocks) {
      if (!is_dead_end(*block)) continue;
      if (Instruction* last = block->getTerminator()->getPrevNode(); last && calls(*last, leave_function))
        last->eraseFromParent();
      ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(stop));
    }
    build_.SetInsertPoint(stop);
    // Higher items in endless loops stop only once they see it.
    if (may_wait_long_)
      call(report_hook, build_.getVoidTy(),
           {argument(item_, parameter::frames), argument(item_, parameter::count)});
    set_next(stopped);
    build_.CreateBr(end);

    build_.SetInsertPoint(end);
    const outcomes ends = outcomes_of(point, false);
    for (const unsigned next : ends.points)
      if (is_of_warp(next)) meet_in_warp(next, ends, meeting, lane_heads);
    build_.CreateBr(meeting);
  }

  /// Sends the warp to a lane operation if its lanes wait there. Otherwise it goes on.
  void meet_in_warp(unsigned point, const outcomes& ends, BasicBlock* meeting,
                    DenseMap<unsigned, BasicBlock*>& lane_heads) {
    const bool is_new = !lane_heads.contains(point);
    if (is_new) lane_heads[point] = new_block();
    BasicBlock* head = lane_heads[point];
    if (needs_no_vote(ends) && !ends.may_stop)
      when(has_idle_ ? build_.getTrue() : is_next(int(point)), [&] { build_.CreateBr(head); });
    else
      when(build_.CreateIsNotNull(ballot(is_next(int(point)))), [&] {
        when(build_.CreateIsNull(
                 ballot(build_.CreateNot(build_.CreateOr(is_next(int(point)), is_next(returned))))),
             [&] { build_.CreateBr(head); });
        Value* for_no_reason = build_.CreateIsNull(ballot(is_next(stopped)));
        when(is_next(int(point)), [&] {
          if (ends.may_part) when(for_no_reason, [&] { exit_as_divergent(point); });
          set_next(stopped);
        });
        build_.CreateBr(meeting);
      });
    if (!is_new) return;

    const IRBuilderBase::InsertPointGuard outer(build_);
    build_.SetInsertPoint(head);
    Value* value = build_.CreateFreeze(read(value_));
    if (point_of(point).is == kind::lane_barrier)
      call(primitive::warp_barrier, build_.getVoidTy());
    else if (point_of(point).is == kind::ballot)
      build_.CreateStore(ballot(build_.CreateAnd(is_next(int(point)), build_.CreateIsNotNull(value))),
                         result_);
    else
      build_.CreateStore(build_.CreateZExt(call(primitive::shuffle, build_.getInt32Ty(),
                                                {value, build_.CreateFreeze(read(lane_))}),
                                           build_.getInt64Ty()),
                         result_);
    emit_stretch(point, meeting, lane_heads);
  }

  void exit_as_divergent(unsigned point) {
    const detail::exit_point exit{point_of(point).where, "only some items wait here",
                                  detail::exit_point::outcome::diverges, point};
    std::vector<detail::exit_point>& exits = k_.result.exits;
    const std::size_t position = find(exits, exit) - exits.begin();
    if (position == exits.size()) exits.push_back(exit);
    build_.CreateStore(build_.getInt32(position + 1), frame_field(k_, build_, 0, resume_number_size));
  }

  Value* word_at(Value* position) { return build_.CreateGEP(build_.getInt64Ty(), votes_, position); }

  Value* vote_at(unsigned position) {
    words_ = std::max(words_, first_vote() + 2 * (position + 1));
    return word_at(
        build_.CreateAdd(build_.CreateAnd(read(round_), 1), build_.getInt64(first_vote() + 2 * position)));
  }

  std::uint64_t first_vote() const { return central_ ? warps : 0; }
  Value* is_of_this_round(Value* word) {
    return build_.CreateICmpEQ(build_.CreateLoad(build_.getInt64Ty(), word), read(round_));
  }
  void barrier() { call(primitive::barrier, build_.getVoidTy()); }

  void check_emulated_warps(unsigned point) {
    Value* warp = word_at(build_.CreateUDiv(call(primitive::thread, build_.getInt32Ty()),
                                            build_.getInt32(detail::emulated_lanes)));
    when(build_.CreateNot(build_.CreateOr(is_next(int(point)), is_next(returned))),
         [&] { build_.CreateStore(read(round_), warp); });
    barrier();
    when(build_.CreateAnd(is_next(int(point)), is_of_this_round(warp)), [&] {
      exit_as_divergent(point);
      set_next(stopped);
    });
  }

  void emit_group_meeting(const outcomes& ends) {
    if (ends.points.empty()) {
      build_.CreateRetVoid();
      return;
    }
    const bool votes = !needs_no_vote(ends);
    if (ends.may_stop) when(is_next(stopped), [&] { build_.CreateStore(build_.getInt32(1), vote_at(0)); });
    if (votes)
      for (const auto [position, point] : enumerate(ends.points))
        when(is_next(int(point)), [&] { build_.CreateStore(read(round_), vote_at(position + 1)); });
    barrier();
    Value* leaves = ends.may_stop ? build_.CreateIsNotNull(build_.CreateLoad(build_.getInt32Ty(), vote_at(0)))
                                  : build_.getFalse();
    MapVector<unsigned, Value*> chosen;
    for (const auto [position, point] : enumerate(ends.points))
      chosen[point] = votes                                         ? is_of_this_round(vote_at(position + 1))
                      : ends.points.size() == 1 && !ends.may_return ? build_.getTrue()
                                                                    : is_next(int(point));
    build_.CreateStore(build_.CreateAdd(read(round_), build_.getInt64(1)), round_);
    when(leaves, [&] { build_.CreateRetVoid(); });

    // Warps that are at lane operations are on their way to the barrier.
    const auto goes_first = [&](unsigned point) { return central_ && point_of(point).of_lanes(); };
    const auto go_to = [&](unsigned point) {
      when(chosen[point], [&] { build_.CreateBr(from_barrier(point)); });
    };
    for_each(make_filter_range(ends.points, goes_first), go_to);
    const auto others = to_vector(make_filter_range(ends.points, std::not_fn(goes_first)));
    if (ends.may_part && others.size() > 1) {
      Value* count = build_.getInt32(0);
      for (const unsigned point : others)
        count = build_.CreateAdd(count, build_.CreateZExt(chosen[point], count->getType()));
      when(build_.CreateICmpUGT(count, build_.getInt32(1)), [&] {
        for (const unsigned point : others) when(is_next(int(point)), [&] { exit_as_divergent(point); });
        build_.CreateRetVoid();
      });
    }
    for_each(others, go_to);
    build_.CreateRetVoid();
  }

  void set_up_votes() {
    if (words_ * vote_size > detail::reserved_shared_bytes)
      throw beyond_device("a choice between too many barriers");
    if (words_ > 0) {
      Constant* memory = add_shared_array(*k_.module, words_ * vote_size);
      votes_->replaceAllUsesWith(memory);
      const BasicBlock::iterator end = build_.GetInsertPoint();
      build_.SetInsertPoint(SplitBlockAndInsertIfThen(
          build_.CreateIsNull(call(primitive::thread, build_.getInt32Ty())), end, false));
      build_.CreateMemSet(memory, build_.getInt8(0), words_ * vote_size, Align(vote_size));
      build_.SetInsertPoint(end);
      barrier();
    }
    votes_->eraseFromParent();
  }

  kernel& k_;
  Function& item_;
  bool has_warps_;
  IRBuilder<> build_;
  std::map<unsigned, std::pair<stretch, bool>>
      stretches_;         ///< by point, each with whether items may part in it
  bool has_idle_ = false; ///< some threads may not wait where a stretch starts
  bool central_ = false;  ///< warps are emulated and out of step, so all stretches end in one meeting
  bool may_wait_long_ = false;
  BasicBlock* central_meeting_ = nullptr;
  DenseMap<unsigned, BasicBlock*> heads_;
  AllocaInst *next_ = nullptr, *round_ = nullptr, *value_ = nullptr, *lane_ = nullptr, *result_ = nullptr;
  GlobalVariable* votes_ = nullptr;
  std::uint64_t words_ = 0;
};

} // namespace

void lower_meetings(kernel& k, unsigned lanes) {
  if (any_of(*k.item, has_meeting)) meeting_lowering(k, lanes).run();
}

} // namespace ferry::compiler
