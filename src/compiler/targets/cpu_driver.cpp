#include "compiler/targets/cpu_driver.hpp"

#include "common/cpu_abi.hpp"
#include "compiler/passes/captures.hpp"
#include "compiler/passes/link.hpp"
#include "compiler/passes/safepoints.hpp"
#include "compiler/simd/interior.hpp"
#include "compiler/targets/cpu_code.hpp"
#include "compiler/targets/line_tables.hpp"

#include <llvm/IR/IntrinsicsX86.h>

namespace ferry::compiler {
namespace {

/// Instructions between two looks at the launch's signal: some tens of microseconds.
constexpr std::int64_t safepoint_budget = 1 << 17;

class driver_builder {
public:
  driver_builder(kernel& k, const item_versions& versions) : k_(k), versions_(versions), build_(k.context) {}

  void run() {
    std::unique_ptr<Module> source = open_library(k_, library::cpu_driver);
    k_.module->getOrInsertFunction("ferry_run", source->getFunction("ferry_run")->getFunctionType());
    link_needed(k_, std::move(source));
    run_ = k_.module->getFunction("ferry_run");
    for (Function& function : *k_.module) {
      if (function.isDeclaration() || &function == run_) continue;
      function.setLinkage(GlobalValue::InternalLinkage);
    }
    set_cpu_attributes(k_);
    set_constants();
    k_.passes.run(*run_, "sroa,sccp,simplifycfg");

    build_.SetInsertPoint(run_->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    closure_ = worker_field(build_.getPtrTy(), offsetof(detail::cpu_worker, closure));
    in_ = worker_field(build_.getPtrTy(), offsetof(detail::cpu_worker, in));
    frames_ = worker_field(build_.getPtrTy(), offsetof(detail::cpu_worker, frames));
    width_ = worker_field(build_.getInt64Ty(), offsetof(detail::cpu_worker, extents) + 2 * sizeof(index_t));
    invariants_ = load_invariants(k_, build_, closure_);

    connect("ferry_bounds", versions_.bounds);
    connect("ferry_phase", versions_.phase);
    connect("ferry_step", versions_.step);
    connect("ferry_rows", versions_.rows);
    connect("ferry_part", versions_.part);
    connect("ferry_border", versions_.border);
    connect("ferry_single", versions_.single);
    for (CallBase* fold : calls_of(*k_.module, "ferry_fold")) {
      fold->setCalledFunction(versions_.fold);
      inline_call(*fold);
    }
    for (CallBase* fence : calls_of(*k_.module, "ferry_fence_streams")) {
      IRBuilder<>(fence).CreateIntrinsic(Intrinsic::x86_sse_sfence, {});
      fence->eraseFromParent();
    }
    lower_safepoints(*run_, frames_);
    k_.passes.run(*k_.module, "globaldce");
    k_.result.has_lines = settle_line_tables(*k_.module, k_.request.code->name);
  }

private:
  void set_constants() {
    const compile_result& result = k_.result;
    const std::pair<const char*, std::int64_t> constants[] = {
        {"ferry_rank", k_.request.facts.rank},
        {"ferry_result_size", k_.request.result_size},
        {"ferry_lanes", result.lanes},
        {"ferry_step_items", result.step},
        {"ferry_row_count", result.rows},
        {"ferry_border_lanes", versions_.border ? versions_.border_lanes : 0},
        {"ferry_has_bounds", versions_.bounds != nullptr},
        {"ferry_folded_levels", result.folded_levels},
        {"ferry_aligns", versions_.phase != nullptr},
        {"ferry_streams", versions_.streams},
        {"ferry_polls", k_.request.facts.interruptible || !result.bounded},
        {"ferry_on_host", result.on_host}};
    for (const auto& [name, value] : constants) {
      GlobalVariable* constant = k_.module->getNamedGlobal(name);
      for (User* load : make_early_inc_range(constant->users()))
        replace_and_erase(*cast<Instruction>(load), build_.getInt64(value));
    }
  }

  Value* worker_field(Type* type, std::size_t offset) {
    return build_.CreateLoad(type, build_.CreatePtrAdd(run_->getArg(0), build_.getInt64(offset)));
  }

  /// Puts `version` in the place of the calls of `hook(out, count, anchor, z, y, x)`.
  void connect(StringRef hook, Function* version) {
    for (CallBase* call : calls_of(*k_.module, hook)) {
      if (!version) throw internal_error("the driver needs " + hook.str());
      build_.SetInsertPoint(call);
      SmallVector<Value*> arguments{frames_, build_.getInt64(0),     closure_,
                                    in_,     call->getArgOperand(0), width_};
      append_range(arguments, drop_begin(call->args()));
      arguments.resize(static_cast<unsigned>(parameter::first_invariant), build_.getInt64(0));
      append_range(arguments, invariants_);
      CallInst* direct = build_.CreateCall(version, arguments);
      Value* result = build_.getFalse();
      if (version == versions_.phase)
        result = direct;
      else if (version == versions_.bounds)
        result = build_.CreateStore(direct, call->getArgOperand(0));
      else if (!argument(*version, parameter::frames)->use_empty())
        result = build_.CreateIsNotNull(build_.CreateLoad(build_.getInt32Ty(), frames_));
      replace_and_erase(*call, result);
      inline_call(*direct);
    }
  }

  kernel& k_;
  const item_versions& versions_;
  IRBuilder<> build_;
  Function* run_ = nullptr;
  Value *closure_ = nullptr, *in_ = nullptr, *frames_ = nullptr, *width_ = nullptr;
  SmallVector<Value*> invariants_;
};

void lower_safepoint(CallBase& call, Value* budget, Value* frames) {
  IRBuilder<> build(&call);
  const auto worker_field = [&](Type* type, std::size_t offset) {
    return build.CreateLoad(type, build.CreatePtrAdd(call.getFunction()->getArg(0), build.getInt64(offset)));
  };
  Value* left = build.CreateSub(build.CreateLoad(build.getInt64Ty(), budget), call.getArgOperand(0));
  build.CreateStore(left, budget);
  BasicBlock* usual = call.getParent();
  Instruction* rare = insert_rare_branch(build.CreateIsNeg(left), &call, false);

  build.SetInsertPoint(rare);
  LoadInst* limit = build.CreateLoad(build.getInt64Ty(),
                                     worker_field(build.getPtrTy(), offsetof(detail::cpu_worker, limit)));
  limit->setAtomic(AtomicOrdering::Monotonic);
  Value* stopping =
      build.CreateICmpSLE(limit, worker_field(build.getInt64Ty(), offsetof(detail::cpu_worker, position)));
  Value* suspend =
      build.CreateOr(stopping, build.CreateIsNotNull(build.CreateLoad(build.getInt32Ty(), frames)));
  // Lanes that are waiting elsewhere must suspend at their next safepoint too.
  build.CreateStore(build.CreateSelect(suspend, build.getInt64(0), build.getInt64(safepoint_budget)), budget);

  build.SetInsertPoint(&call);
  PHINode* result = build.CreatePHI(build.getInt1Ty(), 2);
  result->addIncoming(build.getFalse(), usual);
  result->addIncoming(suspend, rare->getParent());
  replace_and_erase(call, result);
}

} // namespace

void lower_safepoints(Function& driver, Value* frames) {
  IRBuilder<> build(&driver.front(), driver.front().begin());
  Value* budget = build.CreateAlloca(build.getInt64Ty());
  build.SetInsertPoint(driver.front().getFirstNonPHIOrDbgOrAlloca());
  build.CreateStore(build.getInt64(safepoint_budget), budget);
  for (CallBase* safepoint : calls_of(*driver.getParent(), safepoint_function))
    if (safepoint->getFunction() == &driver) lower_safepoint(*safepoint, budget, frames);
}

void optimize_drivers(kernel& k, ArrayRef<Function*> drivers) {
  if (!k.request.optimize) return;
  for (Function* driver : drivers) {
    k.passes.run(*driver, "instsimplify,sroa,early-cse,simplifycfg,loop-mssa(licm)");
    for (CallInst* call : all_of_type<CallInst>(*driver))
      if (call->getCalledFunction() && call->getCalledFunction()->hasFnAttribute(row_division_attribute))
        inline_call(*call);
    if (k.result.lanes > 1)
      k.passes.run(*driver,
                   "instcombine<no-verify-fixpoint>,early-cse<memssa>,loop-mssa(licm),adce,simplifycfg");
  }
  if (k.result.lanes == 1) k.passes.run(*k.module, "default<O2>");
}

void build_cpu_driver(kernel& k, const item_versions& versions) {
  driver_builder(k, versions).run();
  optimize_drivers(k, k.module->getFunction("ferry_run"));
}

} // namespace ferry::compiler
