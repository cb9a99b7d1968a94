#include "compiler/gpu/entries.hpp"

#include "compiler/gpu/host_only.hpp"
#include "compiler/gpu/portable_ir.hpp"
#include "compiler/groups/gpu_meetings.hpp"
#include "compiler/groups/serial_groups.hpp"
#include "compiler/passes/link.hpp"
#include "compiler/passes/safepoints.hpp"
#include "compiler/passes/suspend.hpp"

#include <llvm/IR/DebugInfo.h>

namespace ferry::compiler {
namespace {

/// Instructions between two looks at the launch's status: some tens of microseconds.
constexpr std::int64_t safepoint_budget = 1 << 15;

constexpr const char* stop_hook = "ferry_must_stop";

/// Whether it does no harm to combine values that are not the items' own.
bool is_plain_arithmetic(Function& combine) {
  const auto loaded = dependents(to_vector_of<const Value*>(all_of_type<LoadInst>(combine)));
  return combine.size() == 1 && all_of(combine.front(), [&](const Instruction& instruction) {
           if (const Value* address = getLoadStorePointerOperand(&instruction))
             return isa<Argument>(getUnderlyingObject(address)) && !loaded.contains(address);
           return isa<ReturnInst>(instruction) || isSafeToSpeculativelyExecute(&instruction);
         });
}

class entry_builder {
public:
  entry_builder(kernel& k, const gpu_layout& layout)
      : k_(k), layout_(layout), code_(k.result.gpu), build_(k.context),
        value_alignment_(commonAlignment(Align(std::min(detail::gpu_alignment, k.request.result_alignment)),
                                         k.request.result_size)) {}

  void run() {
    const std::uint32_t frame_words = divideCeil(k_.result.frame_size, 4);
    number_race_sites(frame_words);
    for (Function* version : {k_.item, layout_.step, k_.combine})
      if (version) lower_safepoints(*version);
    const bool plain = !k_.combine || is_plain_arithmetic(*k_.combine);

    const SmallVector<Function*, 2> entries = link_driver();
    set_constants(frame_words, plain);
    for (Function* entry : entries) k_.passes.run(*entry, "sroa,sccp,simplifycfg");
    connect("ferry_bounds", layout_.bounds);
    connect("ferry_step", layout_.step);
    connect("ferry_single", k_.item);
    connect("ferry_combine", k_.combine);
    connect("ferry_group_item", k_.item);
    for (const char* hook : {stop_hook, lone_writer_hook, report_hook})
      for (CallBase* call : calls_of(*k_.module, hook)) inline_call(*call);

    for (Function& function : *k_.module)
      if (!function.isDeclaration() && !is_contained(entries, &function))
        function.setLinkage(GlobalValue::InternalLinkage);
    k_.item = k_.combine = nullptr;
    k_.passes.run(*k_.module, "globaldce");
    StripDebugInfo(*k_.module);
    for (const auto [number, entry] : enumerate(entries)) finish(*entry, number);
    for (Function& function : *k_.module) set_attributes(function);
    k_.passes.run(*k_.module, "globaldce");
  }

private:
  void number_race_sites(std::uint32_t frame_words) {
    code_.status_words = frame_words;
    for (CallBase* call : calls_of(*k_.module, lone_writer_hook)) {
      const std::uint32_t word = frame_words + cast<ConstantInt>(call->getArgOperand(1))->getZExtValue();
      call->setArgOperand(1, build_.getInt32(word));
      code_.status_words = std::max(code_.status_words, word + 1);
      code_.checks_races = true;
    }
  }

  bool may_be_stopped() const { return k_.request.facts.interruptible || !k_.result.exits.empty(); }

  /// The `count` parameter has the item's key.
  void lower_safepoints(Function& version) {
    Value* budget = nullptr;
    for (CallBase* call : calls_of(*k_.module, safepoint_function)) {
      if (call->getFunction() != &version) continue;
      if (!may_be_stopped()) {
        replace_and_erase(*call, build_.getFalse());
        continue;
      }
      if (!budget) {
        build_.SetInsertPoint(&version.front(), version.front().begin());
        budget = build_.CreateAlloca(build_.getInt32Ty());
        build_.CreateStore(build_.getInt32(safepoint_budget), budget);
      }
      build_.SetInsertPoint(call);
      Value* left = build_.CreateSub(build_.CreateLoad(build_.getInt32Ty(), budget),
                                     build_.CreateTrunc(call->getArgOperand(0), build_.getInt32Ty()));
      build_.CreateStore(left, budget);
      BasicBlock* usual = call->getParent();
      Instruction* rare = insert_rare_branch(build_.CreateIsNeg(left), call, false);
      build_.SetInsertPoint(rare);
      build_.CreateStore(build_.getInt32(safepoint_budget), budget);
      Value* stops = build_.CreateCall(
          k_.module->getOrInsertFunction(stop_hook, build_.getInt1Ty(), build_.getInt64Ty()),
          k_.items_wait ? static_cast<Value*>(build_.getInt64(detail::combining_key + 1))
                        : argument(version, parameter::count));
      build_.SetInsertPoint(call);
      PHINode* result = build_.CreatePHI(build_.getInt1Ty(), 2);
      result->addIncoming(build_.getFalse(), usual);
      result->addIncoming(stops, rare->getParent());
      replace_and_erase(*call, result);
    }
    return_on_leave(version);
  }

  SmallVector<Function*, 2> link_driver() {
    const auto names = k_.combine ? SmallVector<StringRef>{"ferry_reduce_items", "ferry_reduce_totals"}
                                  : SmallVector<StringRef>{k_.request.facts.grouped ? "ferry_group_items"
                                                                                    : "ferry_map_items"};
    for (const StringRef name : names) k_.module->getOrInsertFunction(name, build_.getVoidTy());
    link_needed(k_, open_library(k_, library::gpu_driver));
    return to_vector<2>(map_range(names, [&](StringRef name) { return k_.module->getFunction(name); }));
  }

  void set_constants(std::uint32_t frame_words, bool plain_combine) {
    const detail::launch_facts& facts = k_.request.facts;
    const std::pair<const char*, std::uint64_t> constants[] = {
        {"ferry_rank", facts.rank},
        {"ferry_small", facts.small},
        {"ferry_group_size", code_.group_size},
        {"ferry_size_z", facts.group_size[0]},
        {"ferry_size_y", facts.group_size[1]},
        {"ferry_size_x", facts.group_size[2]},
        {"ferry_lanes", layout_.lanes},
        {"ferry_run", code_.run},
        {"ferry_rounds", layout_.rounds},
        {"ferry_rounds_of_totals", layout_.rounds_of_totals},
        {"ferry_step_items", layout_.step_items},
        {"ferry_walks", layout_.walks},
        {"ferry_has_step", layout_.step != nullptr},
        {"ferry_has_bounds", layout_.bounds != nullptr},
        {"ferry_aligned", code_.aligned},
        {"ferry_value_size", k_.request.result_size},
        {"ferry_frame_words", frame_words},
        {"ferry_polls_first", layout_.has_loops && may_be_stopped()},
        {"ferry_interruptible", facts.interruptible},
        {"ferry_guards_combine", !plain_combine}};
    for (const auto& [name, value] : constants)
      if (GlobalVariable* constant = k_.module->getNamedGlobal(name))
        for (User* load : make_early_inc_range(constant->users()))
          replace_and_erase(*cast<Instruction>(load), build_.getInt32(value));
  }

  /// Puts `version` in the place of the calls of `hook(frame, slot, in, out, key, anchor, z, y, x, ...)`.
  void connect(StringRef hook, Function* version) {
    for (CallBase* call : calls_of(*k_.module, hook)) {
      if (!version) throw internal_error("the driver needs " + hook.str());
      auto arguments = to_vector(map_range(version->args(), [](const Argument& unused) -> Value* {
        return Constant::getNullValue(unused.getType());
      }));
      using enum parameter;
      for (const auto [given, which] :
           zip(call->args(), std::array{frames, slot, in, out, count, anchor, z, y, x, group_z, group_y,
                                        group_x, size_z, size_y, size_x, count_z, count_y, count_x}))
        arguments[static_cast<unsigned>(which)] = given;

      build_.SetInsertPoint(call);
      CallInst* direct = build_.CreateCall(version, arguments);
      if (version == layout_.bounds) build_.CreateStore(direct, arguments[static_cast<unsigned>(out)]);
      call->eraseFromParent();
      inline_call(*direct);
    }
  }

  void lower_memory_hook(CallInst& call) {
    const StringRef name = call.getCalledFunction()->getName();
    const auto bytes = [&] {
      return ArrayType::get(build_.getInt8Ty(), cast<ConstantInt>(call.getArgOperand(0))->getZExtValue());
    };
    if (name.starts_with("ferry_copy")) {
      build_.SetInsertPoint(&call);
      build_.CreateMemCpy(call.getArgOperand(0), value_alignment_, call.getArgOperand(1), value_alignment_,
                          k_.request.result_size);
      call.eraseFromParent();
    } else if (name == "ferry_variable") {
      build_.SetInsertPoint(&call.getFunction()->front(), call.getFunction()->front().begin());
      AllocaInst* variable = build_.CreateAlloca(bytes());
      variable->setAlignment(Align(detail::gpu_alignment));
      replace_and_erase(call, variable);
    } else if (name == "ferry_shared") {
      replace_and_erase(call, add_shared_array(*k_.module, bytes()->getNumElements()));
    }
  }

  void finish(Function& entry, std::size_t number) {
    for (CallInst* call : all_of_type<CallInst>(entry)) lower_memory_hook(*call);
    for (CallInst* call : all_of_type<CallInst>(entry)) {
      call->setAttributes(call->getCalledFunction()->isIntrinsic() ? call->getAttributes() : AttributeList());
      if (calls(*call, primitive::thread))
        call->addRangeRetAttr(ConstantRange(
            APInt(32, 0), APInt(32, code_.group_size > 0 ? code_.group_size : detail::max_group_size)));
    }
    for (Function& function : *k_.module) set_attributes(function);
    k_.passes.run(entry, "sroa,early-cse,adce");
    if (k_.request.facts.grouped && k_.request.gpu->is_cpu) serialize_group(k_, entry);
    detail::gpu_entry& listed = code_.entries.emplace_back();
    listed.span = code_.group_size *
                  (number == detail::items_entry ? layout_.rounds * code_.run : layout_.rounds_of_totals);
    make_parameters(k_, entry, listed);
  }

  static void set_attributes(Function& function) {
    if (function.isIntrinsic()) return;
    for (const char* name :
         {"target-cpu", "target-features", "tune-cpu", "min-legal-vector-width", "frame-pointer"})
      function.removeFnAttr(name);
    function.removeFnAttr(Attribute::UWTable);
    function.removeFnAttr(Attribute::MustProgress);
    function.setDoesNotThrow();
    function.setComdat(nullptr);
    const bool meets = is_contained({primitive::barrier, primitive::shuffle_down, primitive::shuffle,
                                     primitive::ballot, primitive::warp_barrier},
                                    function.getName());
    if (meets || function.hasFnAttribute(group_size_attribute)) function.setConvergent();
    if (function.isDeclaration()) {
      function.setWillReturn();
      if (!meets) function.setDoesNotAccessMemory();
      return;
    }
    function.setPersonalityFn(nullptr);
    // There is no library to call, and no place for a switch's table.
    function.addFnAttr("no-builtins");
    function.addFnAttr("no-jump-tables", "true");
  }

  kernel& k_;
  const gpu_layout& layout_;
  detail::gpu_code& code_;
  IRBuilder<> build_;
  Align value_alignment_;
};

} // namespace

void build_entries(kernel& k, const gpu_layout& layout) { entry_builder(k, layout).run(); }

} // namespace ferry::compiler
