#include "compiler/targets/machine.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

namespace ferry::compiler {

std::unique_ptr<TargetMachine> make_machine(const Triple& triple, StringRef processor, StringRef features) {
  [[maybe_unused]] static const bool once = [] {
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
    InitializeAllAsmParsers();
    return true;
  }();
  std::string problem;
  const Target* target = TargetRegistry::lookupTarget(triple, problem);
  if (!target) throw internal_error(problem);
  return std::unique_ptr<TargetMachine>(
      target->createTargetMachine(triple, processor, features, TargetOptions(), Reloc::PIC_));
}

std::string generate_code(kernel& k, TargetMachine& machine, CodeGenFileType type) {
  SmallString<0> code;
  raw_svector_ostream out(code);
  legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, out, nullptr, type);
  passes.run(*k.module);
  k.throw_if_diagnosed();
  return std::string(code);
}

} // namespace ferry::compiler
