#include "compiler/kernel.hpp"
#include "compiler/opencl/legalize.hpp"
#include "compiler/opencl/opencl.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

namespace ferry::compiler {
namespace opencl {
namespace {

void replace_primitives(Module& module) {
  IRBuilder<> build(module.getContext());
  const auto replace = [&](const char* primitive, const char* builtin, Type* result, unsigned argument) {
    for (CallBase* call : calls_of(module, primitive)) {
      build.SetInsertPoint(call);
      Value* value = build.CreateCall(module.getOrInsertFunction(builtin, result, build.getInt32Ty()),
                                      build.getInt32(argument));
      if (!result->isVoidTy()) call->replaceAllUsesWith(build.CreateTrunc(value, call->getType()));
      call->eraseFromParent();
    }
    if (Function* declaration = module.getFunction(primitive)) declaration->eraseFromParent();
  };
  replace(primitive::thread, "_Z12get_local_idj", build.getInt64Ty(), 0);
  replace(primitive::group, "_Z12get_group_idj", build.getInt64Ty(), 0);
  replace(primitive::barrier, "_Z7barrierj", build.getVoidTy(), 3);
}

} // namespace
} // namespace opencl

std::string emit_spirv(Module& module, optimizer& passes, TargetMachine& machine,
                       const detail::gpu_spec& spec) {
  opencl::legalize(module, passes, spec);
  opencl::replace_primitives(module);
  IRBuilder<> build(module.getContext());
  for (Function& function : module) {
    if (function.isIntrinsic()) continue;
    function.setCallingConv(opencl::is_entry(function) ? CallingConv::SPIR_KERNEL : CallingConv::SPIR_FUNC);
    for (User* user : function.users()) cast<CallInst>(user)->setCallingConv(CallingConv::SPIR_FUNC);
    for (Instruction& i : instructions(function)) i.dropUnknownNonDebugMetadata();
    if (!opencl::is_entry(function)) continue;
    const auto number = [&](unsigned n) { return ConstantAsMetadata::get(build.getInt32(n)); };
    function.setMetadata(
        "reqd_work_group_size",
        MDNode::get(module.getContext(), {number(opencl::group_size_of(function)), number(1), number(1)}));
  }
  module.setTargetTriple(Triple("spirv64v1.0-unknown-unknown"));
  std::unique_ptr<TargetMachine> fresh(machine.getTarget().createTargetMachine(
      Triple("spirv64v1.0-unknown-unknown"), "", "", {}, {}, {}, CodeGenOptLevel::None));
  SmallString<0> binary;
  raw_svector_ostream out(binary);
  legacy::PassManager generator;
  if (fresh->addPassesToEmitFile(generator, out, nullptr, CodeGenFileType::ObjectFile))
    throw internal_error("no SPIR-V");
  generator.run(module);
  return binary.str().str();
}

} // namespace ferry::compiler
