#include "jit.hpp"

#include "failure.hpp"
#include "rewrite.hpp"

#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>

namespace stand_in {
namespace {

using namespace llvm;

/// The IR is already optimized, and most kernels run for less time than careful code generation would take.
orc::LLJIT* make_jit() {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto host = cantFail(orc::JITTargetMachineBuilder::detectHost());
  host.setCodeGenOptLevel(CodeGenOptLevel::None);
  host.getOptions().AllowFPOpFusion = FPOpFusion::Strict;
  return cantFail(orc::LLJITBuilder().setJITTargetMachineBuilder(std::move(host)).create()).release();
}

std::unique_ptr<Module> parse(const std::string& ir, LLVMContext& context) {
  SMDiagnostic error;
  auto module = parseAssemblyString(ir, error, context);
  if (!module)
    throw failure{invalid_image,
                  "line " + std::to_string(error.getLineNo()) + " of the IR: " + error.getMessage().str()};
  std::string faults;
  raw_string_ostream stream(faults);
  if (verifyModule(*module, &stream)) throw failure{invalid_image, faults};
  StripDebugInfo(*module);
  return module;
}

} // namespace

std::vector<kernel> compile(const std::string& ir, const char* architecture,
                            const constant_placer& place_constant) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static orc::LLJIT& jit = *make_jit();

  auto context = std::make_unique<LLVMContext>();
  auto module = parse(ir, *context);
  if (module->getTargetTriple().getArchName() != architecture)
    throw failure{invalid_image, "the IR is for " + module->getTargetTriple().str()};
  std::vector<kernel> entries = rewrite_for_host(*module, place_constant);
  module->setTargetTriple(jit.getTargetTriple());
  module->setDataLayout(jit.getDataLayout());
  module->setModuleInlineAsm("");

  static int modules = 0;
  orc::JITDylib& library = cantFail(jit.createJITDylib(std::to_string(++modules)));
  cantFail(jit.addIRModule(library, {std::move(module), std::move(context)}));
  for (kernel& entry : entries) {
    auto found = jit.lookup(library, entry.name);
    if (!found) throw failure{invalid_image, toString(found.takeError())};
    entry.run_thread = found->toPtr<decltype(entry.run_thread)>();
  }
  return entries;
}

} // namespace stand_in
