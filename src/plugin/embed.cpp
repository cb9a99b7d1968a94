// The IR half of the plugin: embeds each stage, and the file's externally visible functions. It runs at the
// start of the pipeline, where kernels are whole at every optimization level.
#include "common/embedded_ir.hpp"
#include "plugin/annotations.hpp"
#include "plugin/extract.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace ferry::plugin {
namespace {

using namespace llvm;

constexpr const char* stage_marker = "ferry_stage_needs_the_clang_plugin";
constexpr const char* list_marker = "ferry_list_kernel";
constexpr const char* done_marker = "ferry.embedded";
constexpr int registration_priority = 101; // before the user's static constructors, which may launch

/// Whether the program's own code makes a pointer to it. Virtual tables and the C++ runtime's callbacks do
/// not count.
bool has_address_taken(const Constant& value) {
  return any_of(value.uses(), [](const Use& use) {
    const User* user = use.getUser();
    if (const auto* call = dyn_cast<CallBase>(user))
      return !call->isCallee(&use) && !call->getCalledOperand()->getName().starts_with("__cxa_");
    if (isa<GlobalVariable>(user))
      return !user->getName().starts_with("_ZT") && !user->getName().starts_with("llvm.");
    return isa<Instruction>(user) ||
           (isa<ConstantAggregate>(user) && has_address_taken(*cast<Constant>(user)));
  });
}

/// Builds the structures of <ferry/detail/stage.hpp>.
class embedder {
public:
  explicit embedder(Module& module) : module_(module), build_(module.getContext()) {}

  void run() {
    take_annotations();
    keep_thread_local_code_on_host(module_);
    const std::vector<std::pair<Function*, GlobalVariable*>> stages = replace_stage_markers();
    for (const auto& [function, descriptor] : stages) describe_stage(*function, *descriptor);
    if (!stages.empty()) {
      auto descriptors = to_vector_of<Constant*>(make_second_range(stages));
      descriptors.push_back(ConstantPointerNull::get(build_.getPtrTy()));
      appendToGlobalDtors(module_, caller_of("ferry_unload_stages", table(descriptors)),
                          registration_priority);
    }
    embed_exports();
    if (!listed_.empty()) appendToUsed(module_, listed_);
    remove_unwind_points();
    for (const auto& [function, descriptor] : stages) {
      function->removeDeadConstantUsers();
      if (function->use_empty()) function->eraseFromParent();
    }
  }

private:
  /// Moves Ferry's annotations off the module's list, where they would keep their functions alive.
  void take_annotations() {
    GlobalVariable* list = module_.getGlobalVariable("llvm.global.annotations");
    if (!list) return;
    SmallVector<Constant*> others;
    for (Value* entry : list->getInitializer()->operands()) {
      auto* fields = cast<Constant>(entry);
      auto* function = dyn_cast<Function>(fields->getOperand(0));
      StringRef text;
      if (!function || !getConstantStringInfo(fields->getOperand(1), text) || !text.starts_with("ferry."))
        others.push_back(fields);
      else if (text.consume_front(captures_annotation))
        captures_[function] = text;
      else if (text.consume_front(global_annotation))
        globals_[cast<GlobalVariable>(fields->getOperand(4))->getInitializer()->getOperand(0)] = text;
      else if (text.consume_front(container_annotation))
        function->addFnAttr(embedded_ir::container_attribute, text);
    }
    if (!others.empty()) {
      Constant* kept = ConstantArray::get(ArrayType::get(others[0]->getType(), others.size()), others);
      list->replaceInitializer(kept);
    } else {
      list->eraseFromParent();
    }
  }

  std::vector<std::pair<Function*, GlobalVariable*>> replace_stage_markers() {
    MapVector<Function*, GlobalVariable*, DenseMap<Function*, unsigned>,
              std::vector<std::pair<Function*, GlobalVariable*>>>
        stages;
    Function* marker = module_.getFunction(stage_marker);
    if (!marker) return {};
    for (User* user : make_early_inc_range(marker->users())) {
      auto* call = cast<CallInst>(user);
      auto* function = dyn_cast<Function>(call->getArgOperand(0));
      if (!captures_.contains(function)) {
        module_.getContext().emitError("Ferry's plugin needs -fplugin beside -fpass-plugin; use ferry++");
        return {};
      }
      GlobalVariable*& descriptor = stages[function];
      if (!descriptor) descriptor = global(build_.getInt8(0), false);
      launchers_.insert(call->getFunction());
      call->replaceAllUsesWith(descriptor);
      call->eraseFromParent();
    }
    if (Function* list = module_.getFunction(list_marker))
      for (User* user : make_early_inc_range(list->users())) {
        auto* call = cast<CallInst>(user);
        SmallVector<Constant*> fields;
        for (Value* argument : call->args())
          fields.push_back(isa<Function>(argument) ? stages.lookup(cast<Function>(argument))
                                                   : cast<Constant>(argument));
        add_to_section(embedded_ir::kernels_section, ConstantStruct::getAnon(fields));
        call->eraseFromParent();
      }
    return stages.takeVector();
  }

  void add_to_section(StringRef name, Constant* value) {
    GlobalVariable* entry = global(value, false);
    entry->setSection(name);
    listed_.push_back(entry);
  }

  GlobalVariable* global(Constant* value, bool constant = true) {
    auto* variable = new GlobalVariable(module_, value->getType(), constant, GlobalValue::PrivateLinkage,
                                        value, "ferry.data");
    variable->setAlignment(Align(8));
    return variable;
  }

  Constant* text(StringRef bytes) {
    return global(ConstantDataArray::getString(module_.getContext(), bytes));
  }

  Constant* table(ArrayRef<Constant*> entries) {
    if (entries.empty()) return ConstantPointerNull::get(build_.getPtrTy());
    return global(ConstantArray::get(ArrayType::get(entries[0]->getType(), entries.size()), entries));
  }

  Constant* describe_module(const extracted& code) {
    return ConstantStruct::getAnon({text(code.bitcode), build_.getInt64(code.bitcode.size()),
                                    table(code.symbols), build_.getInt64(code.symbols.size())});
  }

  /// Adds the captures that `lines` list. The first is the closure, or the global at `address`.
  void describe_captures(StringRef lines, SmallVectorImpl<Constant*>& captures, Constant* address = nullptr) {
    const std::size_t first = captures.size();
    for (const StringRef line : drop_begin(split(lines, '\n'))) {
      SmallVector<StringRef, 7> words;
      line.split(words, ' ', 6);
      SmallVector<Constant*, 7> fields{text(words.pop_back_val())};
      for (const auto [position, word] : enumerate(words))
        fields.push_back(
            ConstantInt::get(position < 2 ? build_.getInt32Ty() : build_.getInt64Ty(), word, 10));
      Constant *&parent = fields[2], *&offset = fields[3];
      parent = ConstantExpr::getAdd(parent, build_.getInt32(first));
      if (address && captures.size() == first) offset = ConstantExpr::getPtrToInt(address, offset->getType());
      captures.push_back(ConstantStruct::getAnon(fields));
    }
  }

  static StringRef features_of(const Function& function) {
    return function.getFnAttribute("target-features").getValueAsString();
  }

  void describe_stage(Function& function, GlobalVariable& descriptor) {
    const extracted code =
        extract(module_, {{&function, embedded_ir::stage_function}}, features_of(function));
    std::string description = captures_[&function].str();
    SmallVector<Constant*> captures;
    describe_captures(description, captures);
    for (Constant* symbol : code.symbols) {
      if (cast<GlobalValue>(symbol)->hasExternalWeakLinkage()) continue;
      description += globals_.lookup(symbol);
      describe_captures(globals_.lookup(symbol), captures, symbol);
    }
    descriptor.replaceInitializer(ConstantStruct::getAnon(
        {describe_module(code), build_.getInt64(xxh3_64bits(code.bitcode + description)),
         text(StringRef(description).split('\n').first), table(captures), build_.getInt64(captures.size()),
         ConstantPointerNull::get(build_.getPtrTy())}));
  }

  void remove_unwind_points() {
    Function* point = module_.getFunction(embedded_ir::unwind_point);
    if (!point) return;
    SetVector<Function*> had_handlers;
    for (User* user : to_vector(point->users())) {
      auto* call = cast<CallBase>(user);
      if (auto* invoke = dyn_cast<InvokeInst>(call)) {
        had_handlers.insert(invoke->getFunction());
        call = changeToCall(invoke);
      }
      if (cast<Constant>(call->getArgOperand(0))->isOneValue())
        IRBuilder<>(call).CreateIntrinsic(Intrinsic::sideeffect, {});
      call->eraseFromParent();
    }
    point->eraseFromParent();
    for (Function* function : had_handlers) EliminateUnreachableBlocks(*function);
  }

  /// The target features that most of the file's functions have.
  StringRef usual_features() const {
    StringMap<int> counts;
    StringRef usual;
    for (const Function& function : module_)
      if (function.hasFnAttribute("target-features") && ++counts[features_of(function)] > counts[usual])
        usual = features_of(function);
    return usual;
  }

  void embed_exports() {
    // A function that launches would end up on the host anyway.
    for (unsigned k = 0; k < launchers_.size(); ++k)
      for (User* user : launchers_[k]->users())
        if (auto* call = dyn_cast<CallBase>(user)) launchers_.insert(call->getFunction());

    const StringRef features = usual_features();
    std::vector<root> roots;
    SmallVector<Constant*> addresses;
    for (Function& function : module_)
      if ((function.hasExternalLinkage() || function.hasWeakODRLinkage() || has_address_taken(function)) &&
          is_portable(function, features) && function.getName() != "main" && !launchers_.contains(&function))
        roots.push_back({&function, embedded_ir::export_prefix + std::to_string(roots.size())});
    if (roots.empty()) return;

    const extracted code = extract(module_, roots, features);
    // A private alias gives this file's definition, even where another library's takes over the name.
    for (const root& entry : roots)
      addresses.push_back(
          entry.function->hasComdat() || entry.function->hasLocalLinkage() ||
                  entry.function->hasAvailableExternallyLinkage()
              ? static_cast<Constant*>(entry.function)
              : GlobalAlias::create(GlobalValue::PrivateLinkage, "ferry.own", entry.function));
    Constant* exports = global(
        ConstantStruct::getAnon({describe_module(code), table(addresses), build_.getInt64(addresses.size()),
                                 build_.getInt64(xxh3_64bits(code.bitcode))}));
    add_to_section(embedded_ir::exports_section, exports);
    appendToGlobalCtors(module_, caller_of("ferry_register_exports", exports), registration_priority);
    appendToGlobalDtors(module_, caller_of("ferry_unregister_exports", exports), registration_priority);
  }

  Function* caller_of(StringRef name, Constant* argument) {
    Function* caller = Function::Create(FunctionType::get(build_.getVoidTy(), false),
                                        GlobalValue::InternalLinkage, name + ".call", module_);
    build_.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", caller));
    build_.CreateCall(module_.getOrInsertFunction(name, build_.getVoidTy(), build_.getPtrTy()), argument);
    build_.CreateRetVoid();
    return caller;
  }

  Module& module_;
  IRBuilder<> build_;
  DenseMap<Function*, StringRef> captures_;
  DenseMap<const Value*, StringRef> globals_;
  SetVector<Function*> launchers_;
  SmallVector<GlobalValue*> listed_;
};

struct embed_pass : PassInfoMixin<embed_pass> {
  static PreservedAnalyses run(Module& module, ModuleAnalysisManager&) {
    if (module.getNamedMetadata(done_marker)) return PreservedAnalyses::all();
    module.getOrInsertNamedMetadata(done_marker);
    embedder(module).run();
    return PreservedAnalyses::none();
  }

  static bool isRequired() { return true; } // NOLINT(readability-identifier-naming): LLVM calls it by name
};

} // namespace
} // namespace ferry::plugin

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ferry", FERRY_VERSION, [](llvm::PassBuilder& builder) {
            builder.registerPipelineStartEPCallback(
                [](llvm::ModulePassManager& passes, llvm::OptimizationLevel) {
                  passes.addPass(ferry::plugin::embed_pass());
                });
          }};
}
