#include "compiler/targets/cpu_code.hpp"

#include "compiler/ir_tools.hpp"
#include "compiler/targets/linker.hpp"
#include "compiler/targets/machine.hpp"

#include <llvm/IR/Verifier.h>

namespace ferry::compiler {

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
    if (uses_intrinsics) function.addFnAttr("target-features", host_features());
    function.addFnAttr("prefer-vector-width", std::to_string(k.target.vector_bits));
    function.setUWTableKind(UWTableKind::Async);
  }
}

void emit_cpu_code(kernel& k) {
  set_cpu_attributes(k);
  if (k.request.keep_ir) raw_string_ostream(k.result.ir) << *k.module;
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
