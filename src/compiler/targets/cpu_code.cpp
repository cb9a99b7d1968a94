#include "compiler/targets/cpu_code.hpp"

#include "common/embedded_ir.hpp"
#include "compiler/ir_tools.hpp"
#include "compiler/targets/linker.hpp"
#include "compiler/targets/machine.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Verifier.h>

namespace ferry::compiler {

namespace {

/// What the program's files were built for, and so what any machine that runs it has.
std::string features_of_files(const kernel& k) {
  std::string features = k.target.machine->getTargetFeatureString().str();
  for (const MDNode* file : k.module->getOrInsertNamedMetadata(embedded_ir::features_metadata)->operands())
    for (const StringRef feature : split(cast<MDString>(file->getOperand(0))->getString(), ','))
      if (feature.starts_with("+")) features += ("," + feature).str();
  return features;
}

/// LLVM 22 narrows a masked store of one lane to a plain store, and on x86 then forgets to truncate its
/// value.
void store_lone_lanes(Function& function) {
  for (IntrinsicInst* store : all_of_type<IntrinsicInst>(function)) {
    if (store->getIntrinsicID() != Intrinsic::masked_store || !isa<Constant>(store->getArgOperand(2)))
      continue;
    const APInt lanes = possiblyDemandedEltsInMask(store->getArgOperand(2));
    if (lanes.popcount() != 1) continue;
    IRBuilder<> build(store);
    Value* value = build.CreateExtractElement(store->getArgOperand(0), lanes.countr_zero());
    build.CreateAlignedStore(
        value, build.CreateConstGEP1_64(value->getType(), store->getArgOperand(1), lanes.countr_zero()),
        Align(1));
    store->eraseFromParent();
  }
}

/// Profilers show the name of the function. The runtime looks for `ferry_run`.
void name_entry(kernel& k) {
  Function* run = k.module->getFunction("ferry_run");
  if (!run) return;
  std::string name = k.request.code->name;
  std::ranges::replace_if(name, [](char letter) { return letter == '@' || !isPrint(letter); }, '_');
  run->setName("kernel at " + name);
  GlobalAlias::create(GlobalValue::WeakAnyLinkage, "ferry_run", run);
}

} // namespace

void set_cpu_attributes(kernel& k) {
  // The user's own intrinsics need their instructions, even where FERRY_CPU asks for fewer.
  const bool uses_intrinsics = any_of(*k.module, [](const Function& function) {
    return function.isTargetIntrinsic() && !function.getName().starts_with("llvm.x86.sse.");
  });
  for (Function& function : *k.module) {
    if (function.isDeclaration()) continue;
    for (const char* name :
         {"target-cpu", "target-features", "tune-cpu", "min-legal-vector-width", "no-builtins"})
      function.removeFnAttr(name);
    if (uses_intrinsics)
      function.addFnAttr("target-features", k.request.portable ? features_of_files(k) : host_features());
    function.addFnAttr("prefer-vector-width", std::to_string(k.target.vector_bits));
    function.setUWTableKind(UWTableKind::Async);
  }
}

void emit_cpu_code(kernel& k) {
  set_cpu_attributes(k);
  if (k.request.keep_ir) raw_string_ostream(k.result.ir) << *k.module;
  name_entry(k);
  for (Function& function : *k.module) store_lone_lanes(function);
  // The loader binds the host's symbols. They become weak only now, since LLVM would allow for their being
  // null.
  for (GlobalValue& symbol : k.module->global_values()) {
    if (!host_slot(symbol)) continue;
    if (auto* copied = dyn_cast<GlobalVariable>(&symbol)) copied->setInitializer(nullptr);
    symbol.setLinkage(GlobalValue::ExternalWeakLinkage);
    symbol.setDSOLocal(false);
    if (auto* function = dyn_cast<Function>(&symbol)) function->addFnAttr(Attribute::NonLazyBind); // no PLT
  }
  std::string problems;
  if (raw_string_ostream report(problems); verifyModule(*k.module, &report))
    throw internal_error("invalid IR: " + problems);

  const std::string code = generate_code(
      k, *k.target.machine, k.request.assembly ? CodeGenFileType::AssemblyFile : CodeGenFileType::ObjectFile);
  k.result.code = k.request.assembly ? code : link_shared_object(code, k.request.runtime_path);
}

} // namespace ferry::compiler
