#include "plugin/extract.hpp"

#include "common/embedded_ir.hpp"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace ferry::plugin {
namespace {

using namespace llvm;

constexpr const char* host_only_attribute = "ferry-host-only";
constexpr std::uint64_t max_copied_constant = 16 << 10;

/// Code of the standard library or of Ferry. It gets no lines, so that inlining gives it the caller's.
bool is_library_code(StringRef mangled) {
  if (!mangled.consume_front("_Z")) return false;
  mangled = mangled.ltrim("ZNKRO");
  return any_of(ArrayRef<StringRef>{"St",
                                    "Sa",
                                    "9__gnu_cxx",
                                    "5ferry6detail",
                                    "5ferry5array",
                                    "5ferry5shape",
                                    "5ferry8ceil_div",
                                    "5ferry8constant",
                                    "5ferry10host_guard",
                                    "5ferry8for_each",
                                    "5ferry8generate",
                                    "5ferry3sum",
                                    "5ferry6reduce",
                                    "5ferry11reduce_into",
                                    "5ferry14for_each_group",
                                    "5ferry4item",
                                    "5ferry5lanes",
                                    "5ferry6shared",
                                    "5ferry12shared_array",
                                    "5ferry10atomic_"},
                [&](StringRef prefix) { return mangled.starts_with(prefix); });
}

/// Drops what describes the host's build rather than the function: the CPU, -O0, sanitizers, fast maths.
AttributeList portable_attributes(LLVMContext& context, AttributeList attributes) {
  AttrBuilder kept(context);
  for (const Attribute attribute : attributes.getFnAttrs()) {
    if (attribute.isStringAttribute()) {
      if (attribute.getKindAsString() == embedded_ir::container_attribute) kept.addAttribute(attribute);
    } else if (is_contained({Attribute::NoReturn, Attribute::NoUnwind, Attribute::Memory, Attribute::Cold,
                             Attribute::ReturnsTwice, Attribute::WillReturn},
                            attribute.getKindAsEnum())) {
      kept.addAttribute(attribute);
    }
  }
  attributes = attributes.removeFnAttributes(context).addFnAttributes(context, kept);
  for (const unsigned index : attributes.indexes())
    attributes = attributes.removeAttributeAtIndex(context, index, Attribute::NoFPClass);
  return attributes;
}

Function* function_behind(Value* callee) {
  auto* global = dyn_cast<GlobalValue>(callee);
  return global && !global->isInterposable() ? dyn_cast_or_null<Function>(global->getAliaseeObject())
                                             : nullptr;
}

class extractor final : ValueMaterializer {
public:
  extractor(Module& host, StringRef features)
      : host_(host), context_(host.getContext()), features_(features), module_("ferry", context_),
        debug_(module_), has_lines_(!host.debug_compile_units().empty()) {
    module_.setTargetTriple(host.getTargetTriple());
    module_.setDataLayout(host.getDataLayout());
    module_.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
    debug_.createCompileUnit(dwarf::DW_LANG_C_plus_plus_14, debug_.createFile("ferry", ""), "ferry", true, "",
                             0, "", has_lines_ ? DICompileUnit::LineTablesOnly : DICompileUnit::NoDebug);
    module_.getOrInsertNamedMetadata(embedded_ir::features_metadata)
        ->addOperand(MDNode::get(context_, MDString::get(context_, features)));
  }

  extracted run(ArrayRef<root> roots) {
    for (const root& entry : roots) {
      Function* copy = body_of(*entry.function);
      copy->setName(entry.name);
      copy->setLinkage(GlobalValue::ExternalLinkage);
    }
    while (!pending_.empty()) {
      const auto [from, to] = pending_.pop_back_val();
      if (auto* variable = dyn_cast<GlobalVariable>(from))
        cast<GlobalVariable>(to)->setInitializer(cast<Constant>(map(variable->getInitializer())));
      else
        copy_body(*cast<Function>(from), *cast<Function>(to));
    }
    debug_.finalize();
    raw_string_ostream out(result_.bitcode);
    WriteBitcodeToFile(module_, out);
    return std::move(result_);
  }

private:
  static constexpr RemapFlags flags = RF_NoModuleLevelChanges;

  Value* map(Value* value) { return MapValue(value, values_, flags, nullptr, this); }

  Function* declare(const Function& function, GlobalValue::LinkageTypes linkage, const Twine& name) {
    Function* copy = Function::Create(function.getFunctionType(), linkage, name, module_);
    copy->setAttributes(portable_attributes(context_, function.getAttributes()));
    copy->setCallingConv(function.getCallingConv());
    return copy;
  }

  Function* body_of(Function& function) {
    Function*& copy = bodies_[&function];
    if (!copy) {
      copy = declare(function, GlobalValue::InternalLinkage, function.getName());
      copy->removeFnAttr(Attribute::WillReturn);
      pending_.emplace_back(&function, copy);
    }
    return copy;
  }

  /// Every global that is not called directly keeps its identity: it becomes the host's own symbol.
  Value* materialize(Value* value) override {
    auto* global = dyn_cast<GlobalValue>(value);
    if (!global) return nullptr;
    auto* function = dyn_cast<Function>(global);
    if (function && function->isIntrinsic()) {
      return module_.getOrInsertFunction(function->getName(), function->getFunctionType()).getCallee();
    }
    if (function && (function->getName().starts_with("__gxx_personality") ||
                     function->getName() == embedded_ir::unwind_point))
      return declare(*function, GlobalValue::ExternalLinkage, function->getName());

    const std::string slot = std::to_string(result_.symbols.size());
    const std::string name = embedded_ir::host_prefix + slot + "." + global->getName().str();
    const auto linkage =
        global->hasExternalWeakLinkage() ? GlobalValue::ExternalWeakLinkage : GlobalValue::ExternalLinkage;
    result_.symbols.push_back(global);

    if (Function* target = function_behind(global); target && is_portable(*target, features_))
      body_of(*target)->addFnAttr(embedded_ir::address_attribute, slot);
    if (function) return declare(*function, linkage, name);
    if (auto* type = dyn_cast<FunctionType>(global->getValueType()))
      return Function::Create(type, linkage, name, module_);

    auto* variable = dyn_cast<GlobalVariable>(global);
    auto* copy = new GlobalVariable(module_, global->getValueType(), variable && variable->isConstant(),
                                    linkage, nullptr, name);
    if (!variable) return copy;
    copy->setAlignment(variable->getAlign());
    // Small constants come along for folding. Virtual tables and type information would bring whole classes.
    if (variable->isConstant() && variable->hasDefinitiveInitializer() &&
        !variable->getName().starts_with("_ZT") &&
        host_.getDataLayout().getTypeAllocSize(variable->getValueType()) <= max_copied_constant) {
      copy->setLinkage(GlobalValue::AvailableExternallyLinkage);
      pending_.emplace_back(variable, copy);
    }
    return copy;
  }

  /// A thread-local variable has no fixed address, so kernels ask a host function for it.
  Function* thread_local_accessor(GlobalValue& variable) {
    const std::string name = ("ferry.thread_local." + variable.getName()).str();
    if (Function* known = host_.getFunction(name)) return known;
    Function* accessor = Function::Create(FunctionType::get(variable.getType(), false),
                                          GlobalValue::InternalLinkage, name, host_);
    accessor->addFnAttr(host_only_attribute);
    accessor->setDoesNotThrow();
    IRBuilder<> build(BasicBlock::Create(context_, "", accessor));
    build.CreateRet(build.CreateThreadLocalAddress(&variable));
    return accessor;
  }

  Instruction* copy_instruction(Instruction& original) {
    if (auto* intrinsic = dyn_cast<IntrinsicInst>(&original);
        intrinsic && intrinsic->getIntrinsicID() == Intrinsic::threadlocal_address)
      return CallInst::Create(thread_local_accessor(*cast<GlobalValue>(intrinsic->getArgOperand(0))));
    Instruction* copy = original.clone();
    // This drops `mustprogress` from loops too: an endless loop must stay, so that it can be cancelled.
    copy->dropUnknownNonDebugMetadata(
        {LLVMContext::MD_tbaa, LLVMContext::MD_tbaa_struct, LLVMContext::MD_range});
    copy->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    if (auto* call = dyn_cast<CallBase>(copy))
      call->setAttributes(portable_attributes(context_, call->getAttributes()));
    return copy;
  }

  void copy_body(Function& from, Function& to) {
    DISubprogram* scope = nullptr;
    if (const DISubprogram* source = from.getSubprogram(); source && !is_library_code(from.getName())) {
      DIFile* file = debug_.createFile(source->getFilename(), has_lines_ ? source->getDirectory() : "");
      scope = debug_.createFunction(file, source->getName(), "", file, source->getLine(),
                                    debug_.createSubroutineType({}), source->getLine(), DINode::FlagZero,
                                    DISubprogram::SPFlagDefinition);
      to.setSubprogram(scope);
    }
    if (from.hasPersonalityFn()) to.setPersonalityFn(cast<Constant>(map(from.getPersonalityFn())));
    for (auto [argument, copy] : zip(from.args(), to.args())) values_[&argument] = &copy;
    for (BasicBlock& block : from) {
      BasicBlock* target = BasicBlock::Create(context_, "", &to);
      values_[&block] = target;
      for (Instruction& original : block) {
        if (isa<InstrProfInstBase>(original)) continue;
        Instruction* copy = copy_instruction(original);
        copy->insertInto(target, target->end());
        copy->setDebugLoc({});
        if (scope) {
          const DebugLoc& where = original.getDebugLoc();
          const unsigned line = where ? where.getLine() : 0;
          copy->setDebugLoc(DILocation::get(context_, line ? line : scope->getLine(), 0, scope));
        }
        values_[&original] = copy;
      }
    }
    for (Instruction& copy : instructions(to)) {
      auto* call = dyn_cast<CallBase>(&copy);
      Function* callee = call ? function_behind(call->getCalledOperand()) : nullptr;
      if (callee && is_portable(*callee, features_) && callee->getFunctionType() == call->getFunctionType()) {
        Function* body = body_of(*callee);
        values_[body] = body;
        call->setCalledOperand(body);
      }
      RemapInstruction(&copy, values_, flags, nullptr, this);
    }
  }

  Module& host_;
  LLVMContext& context_;
  StringRef features_;
  Module module_;
  DIBuilder debug_;
  bool has_lines_; ///< the file is built with -g
  ValueToValueMapTy values_;
  DenseMap<Function*, Function*> bodies_;
  SmallVector<std::pair<GlobalObject*, GlobalObject*>> pending_;
  extracted result_;
};

} // namespace

bool is_portable(const Function& function, StringRef features) {
  if (function.isDeclaration() || function.isInterposable() || function.hasFnAttribute(host_only_attribute) ||
      function.hasFnAttribute(Attribute::Naked) || function.isPresplitCoroutine())
    return false;
  if (function.isVarArg() &&
      any_of(instructions(function), [](const Instruction& call) { return isa<VAStartInst>(call); }))
    return false;
  const Attribute own = function.getFnAttribute("target-features");
  if (own.isValid() && own.getValueAsString() != features) return false;
  return none_of(function, [](const BasicBlock& block) { return block.hasAddressTaken(); });
}

void keep_thread_local_code_on_host(Module& host) {
  for (GlobalVariable& variable : host.globals()) {
    if (!variable.isThreadLocal()) continue;
    for (SmallVector<User*> pending(variable.users()); !pending.empty();) {
      User* user = pending.pop_back_val();
      const auto* intrinsic = dyn_cast<IntrinsicInst>(user);
      if (isa<ConstantExpr>(user))
        append_range(pending, user->users());
      else if (isa<Instruction>(user) &&
               !(intrinsic && intrinsic->getIntrinsicID() == Intrinsic::threadlocal_address))
        cast<Instruction>(user)->getFunction()->addFnAttr(host_only_attribute);
    }
  }
}

extracted extract(Module& host, ArrayRef<root> roots, StringRef features) {
  return extractor(host, features).run(roots);
}

} // namespace ferry::plugin
