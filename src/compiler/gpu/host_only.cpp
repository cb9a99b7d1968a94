#include "compiler/gpu/host_only.hpp"

#include "compiler/ir_tools.hpp"
#include "compiler/passes/exits.hpp"
#include "compiler/passes/loops.hpp"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cmath>

namespace ferry::compiler {
namespace {

/// Eigen and GLM use these. Each gives its second operand if either is a NaN.
void expand_sse_extreme(IntrinsicInst& call) {
  using namespace Intrinsic;
  const bool least = is_contained({x86_sse_min_ps, x86_sse2_min_pd, x86_avx_min_ps_256, x86_avx_min_pd_256},
                                  call.getIntrinsicID());
  if (!least && !is_contained({x86_sse_max_ps, x86_sse2_max_pd, x86_avx_max_ps_256, x86_avx_max_pd_256},
                              call.getIntrinsicID()))
    return;
  IRBuilder<> build(&call);
  Value *a = call.getArgOperand(0), *b = call.getArgOperand(1);
  replace_and_erase(call,
                    build.CreateSelect(least ? build.CreateFCmpOLT(a, b) : build.CreateFCmpOGT(a, b), a, b));
}

/// <random> scales by a power of two in `long double`, which rounds as the narrower type would.
void narrow_scaling(FPTruncInst& result) {
  using namespace PatternMatch;
  Value* narrow = nullptr;
  const APFloat* factor = nullptr;
  if (!match(result.getOperand(0), m_FMul(m_FPExt(m_Value(narrow)), m_APFloat(factor))) ||
      narrow->getType() != result.getType() || factor->getExactLog2() < 0 || factor->getExactLog2() > 64)
    return;
  Value* product = IRBuilder<>(&result).CreateFMul(
      narrow, ConstantFP::get(result.getType(), std::ldexp(1.0, factor->getExactLog2())));
  result.replaceAllUsesWith(product);
  RecursivelyDeleteTriviallyDeadInstructions(&result);
}

void test_for_race_on_device(kernel& k, CallBase& call, unsigned site) {
  IRBuilder<> build(&call);
  Use& kind = call.getArgOperandUse(call.arg_size() - 1);
  Type *number = build.getInt32Ty(), *index = build.getInt64Ty();
  auto* hook = cast<Function>(
      k.module->getOrInsertFunction(lone_writer_hook, build.getInt1Ty(), number, number, index, index, index)
          .getCallee());
  hook->addFnAttr(per_lane_attribute);
  hook->setOnlyAccessesInaccessibleMemory();
  hook->setDoesNotThrow();
  Value* alone = build.CreateCall(hook, {kind, build.getInt32(site), argument(*k.item, parameter::z),
                                         argument(*k.item, parameter::y), argument(*k.item, parameter::x)});
  call.moveBefore(insert_rare_branch(build.CreateNot(alone), &call, true)->getIterator());
  if (kind == build.getInt32(static_cast<int>(detail::race_kind::some_items)))
    kind = build.getInt32(static_cast<int>(detail::race_kind::several_items));
}

bool has_type(const Instruction& instruction, Type::TypeID wanted) {
  const auto is_wanted = [&](const Value* value) {
    return value->getType()->getScalarType()->getTypeID() == wanted;
  };
  return is_wanted(&instruction) || any_of(instruction.operands(), is_wanted);
}

bool has_long_double(const Instruction& instruction) {
  return has_type(instruction, Type::X86_FP80TyID) || has_type(instruction, Type::FP128TyID);
}

/// Why a device cannot run the instruction, or nothing.
std::string objection(const kernel& k, const Instruction& instruction) {
  if (has_long_double(instruction)) return "long double";
  if (!k.request.gpu->has_doubles && has_type(instruction, Type::DoubleTyID))
    return "double precision, which the device lacks";
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Function* callee = call ? call->getCalledFunction() : nullptr;
  if (!callee || needs_host(instruction) || is_unwind_point(instruction)) return {};
  if (callee->isTargetIntrinsic()) return "an instruction of the CPU's, " + callee->getName().str();
  if (callee->isIntrinsic() || callee->hasFnAttribute(marker_attribute)) return {};
  if (callee->isDeclaration()) return describe_call(*call);
  for (const Instruction& inner : instructions(*callee))
    if (std::string cause = objection(k, inner); !cause.empty()) return cause;
  return {};
}

} // namespace

void mark_host_only(kernel& k) {
  // <random> has a short loop over `long double` constants.
  if (any_of(instructions(*k.item), has_long_double)) simplify_loops(k, *k.item);
  for (const WeakVH& result : to_vector_of<WeakVH>(all_of_type<FPTruncInst>(*k.item)))
    if (result) narrow_scaling(*cast<FPTruncInst>(result));
  for (IntrinsicInst* call : all_of_type<IntrinsicInst>(*k.item)) expand_sse_extreme(*call);
  for (Instruction& instruction : instructions(*k.item))
    if (const std::string cause = objection(k, instruction); !cause.empty()) mark_as_exit(instruction, cause);
  for (const auto [site, call] : enumerate(calls_of(*k.module, "ferry_fail_race")))
    test_for_race_on_device(k, *call, site);
}

} // namespace ferry::compiler
