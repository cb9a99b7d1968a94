#include "compiler/passes/exits.hpp"

#include "common/cpu_abi.hpp"
#include "compiler/gpu/gpu_target.hpp"
#include "compiler/groups/calls.hpp"
#include "compiler/groups/shared_memory.hpp"
#include "compiler/ir_tools.hpp"
#include "compiler/passes/spins.hpp"
#include "compiler/passes/suspend.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Demangle/Demangle.h>

namespace ferry::compiler {
namespace {

using outcome = detail::exit_point::outcome;

constexpr const char* cause_metadata = "ferry.exit";

bool intrinsic_needs_host(const IntrinsicInst& call) {
  if (call.isAssumeLikeIntrinsic() || isa<MemIntrinsic>(call) || call.getIntrinsicID() == Intrinsic::prefetch)
    return false;
  return call.mayHaveSideEffects() || call.getIntrinsicID() == Intrinsic::eh_typeid_for;
}

std::string cause_of(const Instruction& instruction) {
  if (const MDNode* marked = instruction.getMetadata(cause_metadata))
    return cast<MDString>(marked->getOperand(0))->getString().str();
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (!call) return isa<AllocaInst>(instruction) ? "an array of variable size" : "exception handling";
  if (call->isInlineAsm()) return "inline assembly";
  const Function* callee = call->getCalledFunction();
  if (!callee) return "a call through a pointer";
  const StringRef name = host_name(*callee);
  if (name == "ferry_fail_race") return "a write that may be a race";
  if (name.starts_with("ferry_fail_") || name == "ferry_throw_bounds") return "a failed check";
  if (name == "ferry_retain" || name == "ferry_release") return "an array handle that outlives its capture";
  if (name == "__cxa_allocate_exception" || name == "__cxa_throw") return "a throw";
  if (name.starts_with("ferry.thread_local") || name.starts_with("_ZTH")) return "a thread_local variable";
  if (name.starts_with("_ZN5ferry6detail6launch")) return "a launch inside a kernel";
  if (name == "ferry_bring_home") return "an array that is on another device";
  return describe_call(*call);
}

/// Whether nothing runs from `start` on but the report of a failed check, which needs no array's elements.
bool only_reports(const BasicBlock& start) {
  return all_of(depth_first(&start), [](const BasicBlock* block) {
    return all_of(*block, [](const Instruction& instruction) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      const StringRef name = call && call->getCalledFunction() ? host_name(*call->getCalledFunction()) : "";
      return name.starts_with("ferry_fail_") || name == "ferry_throw_bounds" ||
             name.starts_with("_ZN5ferry6detail15throw_bad_range") ||
             (isa<LoadInst>(instruction) && instruction.getType()->isPointerTy()) ||
             !(instruction.mayReadOrWriteMemory() || needs_host(instruction));
    });
  });
}

/// On a GPU, the values of a reduction and a group's shared memory are where the host cannot follow.
bool uses_values(const Function& item, const BasicBlock& start) {
  const auto pointers = dependents({argument(item, parameter::in), argument(item, parameter::out)},
                                   [](const Instruction& user) { return !user.getType()->isPointerTy(); });
  return any_of(depth_first(&start), [&](const BasicBlock* block) {
    return any_of(*block, [&](const Instruction& instruction) {
      return is_meeting(instruction) ||
             any_of(instruction.operands(), [&](const Value* operand) { return pointers.contains(operand); });
    });
  });
}

bool host_can_fail_it(const kernel& k, const BasicBlock& start) {
  if (k.items_wait) return false;
  if (!k.request.gpu || !(k.request.facts.combine || k.request.facts.grouped)) return true;
  return !uses_values(*k.item, start) && (only_reports(start) || !shared_memory_escapes(*k.item));
}

/// Names the first host instruction from `start` on. One on the way to a failure, or a call with a body, is a
/// cause only for want of a better.
detail::exit_point describe_exit(const kernel& k, const BasicBlock& start, const block_set& completing) {
  const Instruction* cause = nullptr;
  int best = -1;
  for (const BasicBlock* block : depth_first(&start))
    for (const Instruction& instruction : *block) {
      if (!needs_host(instruction)) continue;
      const auto* call = dyn_cast<CallBase>(&instruction);
      const bool has_body = call && call->getCalledFunction() && !call->getCalledFunction()->isDeclaration();
      if (const int merit = 2 * completing.contains(block) + !has_body; merit > best)
        std::tie(cause, best) = std::pair(&instruction, merit);
    }
  return {k.where(*cause), cause_of(*cause)};
}

/// Host code does not suspend, but still counts the items that would have.
void count_exits(Function& item, ArrayRef<suspend_point> points) {
  IRBuilder<> build(&item.front(), item.front().begin());
  Type* count = build.getInt64Ty();
  Value* uncounted = build.CreateAlloca(count);
  Value* total =
      build.CreatePtrAdd(argument(item, parameter::frames), build.getInt64(detail::exit_count_offset));
  Instruction* start = build.CreateStore(build.getInt64(1), uncounted);
  for (BasicBlock* block : SmallSetVector<BasicBlock*, 8>(
           from_range, map_range(points, [](const suspend_point& point) { return point.to; }))) {
    build.SetInsertPoint(block->isEntryBlock() ? start->getNextNode() : &*block->getFirstInsertionPt());
    Value* before = build.CreateLoad(count, total);
    build.CreateStore(build.CreateAdd(before, build.CreateLoad(count, uncounted)), total);
    build.CreateStore(build.getInt64(0), uncounted);
  }
}

} // namespace

std::string describe_call(const CallBase& call) {
  std::string readable = host_name(*call.getCalledFunction()).str();
  if (ItaniumPartialDemangler parts; !parts.partialDemangle(readable.c_str()) && parts.isFunction()) {
    const std::unique_ptr<char, decltype(&std::free)> function(parts.getFunctionName(nullptr, nullptr),
                                                               std::free);
    readable = function.get();
  }
  return (call.hasFnAttr(recursive_attribute) ? "a recursive call to " : "a call to ") + readable;
}

void mark_as_exit(Instruction& instruction, StringRef cause) {
  LLVMContext& context = instruction.getContext();
  instruction.setMetadata(cause_metadata, MDNode::get(context, MDString::get(context, cause)));
}

bool needs_host(const Instruction& instruction) {
  if (instruction.hasMetadataOtherThanDebugLoc() && instruction.getMetadata(cause_metadata)) return true;
  if (is_unwind_point(instruction)) return false;
  if (const auto* memory = dyn_cast<AllocaInst>(&instruction)) return !memory->isStaticAlloca();
  if (const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction)) return intrinsic_needs_host(*intrinsic);
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call) return isa<CallBase, LandingPadInst, ResumeInst, VAArgInst>(instruction);
  const Function* callee = call->getCalledFunction();
  if (!callee) return true;
  if (callee->hasFnAttribute(per_lane_attribute)) return false;
  // A pure function that returns a pointer may give the thread's own, as `errno` does.
  return !callee->isDeclaration() || call->mayHaveSideEffects() || call->getType()->isPointerTy();
}

void note_checks(kernel& k, const Function& version) {
  for (const BasicBlock& block : version) {
    if (none_of(successors(&block), [](const BasicBlock* next) { return is_dead_end(*next); })) continue;
    const std::string place = k.where(*block.getTerminator());
    if (any_of(k.result.exits, [&](const detail::exit_point& exit) {
          return exit.where == place && exit.cause == "a failed check";
        }))
      k.note("a check is left", place);
  }
}

void split_at_exits(kernel& k) {
  Function& item = *k.item;
  // Only frames can hold a group's items while they wait, so on the CPU each starts in compiled code. On a
  // GPU, a group that is bound to fail must do so there, where its limits hold.
  const bool starts_compiled = k.request.facts.grouped && (!k.request.gpu || only_reports(item.front()));
  if (starts_compiled) {
    take_turns_in_spins(k);
    item.front().splitBasicBlock(find_if(
        item.front(), [](const Instruction& first) { return !isa<AllocaInst>(first) || needs_host(first); }));
  }
  const auto has_host_code = [](const BasicBlock& block) { return any_of(block, needs_host); };
  const block_set leading = blocks_that_may_reach(item, has_host_code);
  const block_set doomed = blocks_bound_for(
      item, [&](const BasicBlock& block) { return has_host_code(block) || is_dead_end(block); });
  const auto on_host = [&](const BasicBlock& block) {
    return doomed.contains(&block) && leading.contains(&block) && !(starts_compiled && block.isEntryBlock());
  };
  const block_set hot = reachable_blocks(item.getEntryBlock(), on_host);

  const block_set completing = blocks_that_may_reach(item, returns);
  const std::string verdict = k.request.gpu ? "runs on the CPU: " : "not vectorized: ";
  if (hot.empty()) {
    const detail::exit_point& exit =
        k.result.exits.emplace_back(describe_exit(k, item.getEntryBlock(), completing));
    k.note(verdict + "every item exits");
    k.note("an exit: " + exit.cause, exit.where);
    k.result.on_host = true;
    count_exits(item, {{nullptr, &item.getEntryBlock(), 1}});
    return;
  }
  const Instruction* spin = find_spin(k, hot);
  k.items_wait = spin && k.request.gpu && has_independent_threads(*k.request.gpu);
  if (spin && !k.items_wait) {
    const std::string cause = "reads an atomic or volatile value, and may wait for another item";
    k.note(verdict + "the loop at " + k.where(*spin) + " " + cause);
    k.result.on_host = true;
    if (k.request.gpu) {
      k.result.exits.push_back({k.where(*spin), "a loop that " + cause});
      return;
    }
  }

  SmallVector<suspend_point> points;
  bool goes_on = false; // after an exit
  for (BasicBlock& from : item) {
    if (!hot.contains(&from)) continue;
    for (BasicBlock* to : SmallSetVector<BasicBlock*, 4>(succ_begin(&from), succ_end(&from))) {
      if (hot.contains(to) || to->isEHPad()) continue;
      detail::exit_point& exit = k.result.exits.emplace_back(describe_exit(k, *to, completing));
      if (!completing.contains(to) && host_can_fail_it(k, *to))
        exit.ends = only_reports(*to) ? outcome::fails_check : outcome::fails;
      points.push_back({&from, to, static_cast<std::int32_t>(k.result.exits.size())});
      if (exit.cause != "a failed check") k.note("an exit: " + exit.cause, exit.where);
      goes_on |= completing.contains(to);
    }
  }
  k.result.bounded &= !goes_on;
  k.result.doubtful = goes_on;
  k.result.on_host |= goes_on && k.request.rival;
  if (k.request.gpu) {
    erase_if(points, [&](const suspend_point& point) {
      if (k.result.exits[point.resume_number - 1].ends != outcome::goes_on) return false;
      give_up_at(k, point);
      return true;
    });
  }
  if (k.result.on_host)
    count_exits(item, points);
  else if (!points.empty())
    suspend_at(k, points, "ferry_resume_exit");
  else
    remove_unwind_points(item);
}

} // namespace ferry::compiler
