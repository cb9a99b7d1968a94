#include "compiler/groups/calls.hpp"

#include "common/embedded_ir.hpp"
#include "compiler/gpu/gpu_target.hpp"
#include "compiler/groups/shared_memory.hpp"
#include "compiler/passes/checks.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/Local.h>

namespace ferry::compiler {
namespace {

using kind = detail::meeting_point::kind;

/// In the order of `kind`.
constexpr const char* meeting_names[] = {"ferry_barrier", "ferry_lane_barrier", "ferry_lane_shuffle",
                                         "ferry_lane_ballot"};

std::optional<kind> kind_of(const Value& value) {
  for (const auto [number, name] : enumerate(meeting_names))
    if (calls(value, name)) return static_cast<kind>(number);
  return {};
}

/// Items that came by different ways must still meet at one call, and get one array from it.
void keep_calls_single(Function& callee) {
  for (const Attribute::AttrKind kept : {Attribute::NoDuplicate, Attribute::NoMerge, Attribute::Convergent})
    callee.addFnAttr(kept);
}

/// Makes the meeting points that follow `start` fail, unless `ends` holds for something on the way.
void refuse_meetings_after(Instruction& start, function_ref<bool(const Instruction&)> ends, StringRef place) {
  SmallSetVector<Instruction*, 8> starts;
  starts.insert(&start);
  for (unsigned next = 0; next < starts.size(); ++next)
    for (Instruction& instruction :
         make_range(starts[next]->getIterator(), starts[next]->getParent()->end())) {
      if (ends(instruction)) break;
      if (kind_of(instruction)) {
        IRBuilder<> build(&instruction);
        call_failure(build, "ferry_fail_usage",
                     build.CreateGlobalString(("items cannot wait for each other " + place).str()))
            ->getCalledFunction()
            ->setDoesNotReturn();
        break;
      }
      if (instruction.isTerminator())
        for (BasicBlock* block : successors(&instruction)) starts.insert(&block->front());
    }
}

/// A waiting item keeps nothing but its frame.
void refuse_what_cannot_wait(Function& item) {
  for (Instruction* instruction : all_of_type(item)) {
    if (isa<LandingPadInst>(instruction))
      refuse_meetings_after(
          *instruction, [](const Instruction& next) { return calls(next, "__cxa_end_catch"); },
          "while an exception is being handled");
    if (const auto* variable = dyn_cast<AllocaInst>(instruction); variable && !variable->isStaticAlloca())
      refuse_meetings_after(
          *instruction, [](const Instruction& next) { return calls(next, "llvm.stackrestore.p0"); },
          "while an array of variable size is alive");
  }
  removeUnreachableBlocks(item);
}

void lower_meeting(kernel& k, CallBase& call, kind is) {
  IRBuilder<> build(&call);
  k.result.groups.points.push_back({k.where(call), is});
  Value* result = call_meeting(build, k.result.groups.points.size(), SmallVector<Value*>(call.args()));
  if (!call.use_empty()) call.replaceAllUsesWith(build.CreateTrunc(result, call.getType()));

  FunctionCallee point =
      k.module->getOrInsertFunction(embedded_ir::unwind_point, build.getVoidTy(), build.getInt1Ty());
  cast<Function>(point.getCallee())->setOnlyAccessesInaccessibleMemory();
  auto* invoke = dyn_cast<InvokeInst>(&call);
  CallBase* unwinding =
      invoke ? static_cast<CallBase*>(build.CreateInvoke(point, invoke->getNormalDest(),
                                                         invoke->getUnwindDest(), build.getFalse()))
             : build.CreateCall(point, build.getFalse());
  unwinding->addFnAttr(Attribute::get(k.context, after_meeting_attribute));
  if (call.doesNotThrow()) unwinding->setDoesNotThrow();
  call.eraseFromParent();
}

void lower_question(kernel& k, CallBase& call) {
  IRBuilder<> build(&call);
  Value* answer = nullptr;
  if (calls(call, "ferry_is_in_loop")) {
    answer = build.getInt1(is_in_cycle(*call.getParent()));
  } else {
    const bool of_zeros = call.arg_size() > 0;
    Function* question =
        declare_marker(*k.module, of_zeros ? zeros_read_function : returned_function, build.getInt1Ty(),
                       call.getFunctionType()->params(), MemoryEffects::inaccessibleMemOnly());
    if (of_zeros) question->addParamAttr(0, Attribute::getWithCaptureInfo(k.context, CaptureInfo::none()));
    answer = build.CreateCall(question, SmallVector<Value*>(call.args()));
  }
  call.replaceAllUsesWith(answer);
  erase_call(call);
}

bool is_question(const Value& value) {
  return calls(value, "ferry_is_in_loop") || calls(value, "ferry_some_have_returned") ||
         calls(value, "ferry_zeros_are_read");
}

} // namespace

bool is_group_call(const Value& value) {
  return kind_of(value) || is_question(value) || calls(value, "ferry_shared") ||
         calls(value, "ferry_scratch");
}

Function* declare_marker(Module& module, StringRef name, Type* result, ArrayRef<Type*> parameters,
                         MemoryEffects effects) {
  auto* marker = cast<Function>(
      module.getOrInsertFunction(name, FunctionType::get(result, parameters, false)).getCallee());
  marker->addFnAttr(per_lane_attribute);
  marker->addFnAttr(marker_attribute);
  marker->setMemoryEffects(effects);
  marker->setDoesNotThrow();
  if (!effects.doesNotAccessMemory()) return marker;
  marker->setWillReturn();
  marker->setSpeculatable();
  return marker;
}

CallInst* call_meeting(IRBuilderBase& build, unsigned point, ArrayRef<Value*> operands) {
  Type* word = build.getInt32Ty();
  Function* meet = declare_marker(*build.GetInsertBlock()->getModule(), meet_function, build.getInt64Ty(),
                                  {word, word, word}, MemoryEffects::unknown());
  keep_calls_single(*meet);
  SmallVector<Value*, 3> arguments{build.getInt32(point)};
  append_range(arguments, operands);
  arguments.resize(3, build.getInt32(0));
  return build.CreateCall(meet, arguments);
}

void prepare_groups(kernel& k) {
  const unsigned lanes = k.request.gpu ? gpu_target(*k.request.gpu).lanes : 1;
  for (Function& function : *k.module)
    for (CallBase* call : all_of_type<CallBase>(function))
      if (is_group_call(*call)) {
        keep_calls_single(*call->getCalledFunction());
      } else if (calls(*call, "ferry_warp_lanes")) {
        call->replaceAllUsesWith(ConstantInt::get(call->getType(), lanes > 1 ? lanes : 0));
        erase_call(*call);
      }
  if (k.request.gpu) return;
  // Columns start on cache lines, and the extra one keeps them from sharing a few sets.
  const auto [depth, height, width] = k.request.facts.group_size;
  k.result.frame_capacity = alignTo(width > 0 ? depth * height * width : detail::max_group_size, 64) + 64;
  k.result.frame_size = detail::waiting_offset + sizeof(std::int32_t);
}

void lower_group_calls(kernel& k) {
  refuse_what_cannot_wait(*k.item);
  for (CallBase* call : all_of_type<CallBase>(*k.item))
    if (is_question(*call)) lower_question(k, *call);
  k.passes.run(*k.item, "instsimplify,simplifycfg");
  for (CallBase* call : all_of_type<CallBase>(*k.item))
    if (const std::optional<kind> is = kind_of(*call)) lower_meeting(k, *call, *is);
  lay_out_shared_memory(k);
  k.passes.run(*k.item, "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg");
}

} // namespace ferry::compiler
