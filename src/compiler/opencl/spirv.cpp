// Brings legalized IR into the shape that LLVM's SPIR-V back end handles, and runs it.
#include "compiler/kernel.hpp"
#include "compiler/opencl/legalize.hpp"
#include "compiler/opencl/opencl.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

namespace ferry::compiler {
namespace opencl {
namespace {

/// Every driver that takes SPIR-V takes version 1.0.
constexpr const char* oldest_version = "spirv64v1.0-unknown-unknown";

// SPIR-V's numbers for scopes, and for sequentially consistent order in shared and global memory.
constexpr unsigned device_scope = 1, group_scope = 2, all_memory_in_order = 0x10 | 0x100 | 0x200;

/// The back end knows built-in functions by their mangled names.
void replace_by_builtin(Instruction& old, const char* name, Type* result, ArrayRef<Value*> arguments) {
  IRBuilder<> build(&old);
  const auto types = map_to_vector(arguments, [](Value* argument) { return argument->getType(); });
  Value* call = build.CreateCall(
      old.getModule()->getOrInsertFunction(name, FunctionType::get(result, types, false)), arguments);
  replace_and_erase(old, result->isIntegerTy() ? build.CreateTrunc(call, old.getType()) : call);
}

void use_builtins(Instruction& instruction) {
  IRBuilder<> build(&instruction);
  Type* type = instruction.getType();
  const auto number = [&](unsigned value) { return build.getInt32(value); };
  const auto* call = dyn_cast<CallInst>(&instruction);
  const StringRef callee = call ? call->getCalledFunction()->getName() : "";
  if (callee == primitive::thread)
    replace_by_builtin(instruction, "_Z12get_local_idj", build.getInt64Ty(), number(0));
  else if (callee == primitive::group)
    replace_by_builtin(instruction, "_Z12get_group_idj", build.getInt64Ty(), number(0));
  else if (callee == primitive::barrier)
    replace_by_builtin(instruction, "_Z22__spirv_ControlBarrieriii", type,
                       {number(group_scope), number(group_scope), number(all_memory_in_order)});
  else if (isa<FenceInst>(instruction))
    replace_by_builtin(instruction, "_Z21__spirv_MemoryBarrierii", type,
                       {number(device_scope), number(all_memory_in_order)});
  else if (instruction.getOpcode() == Instruction::FRem)
    replace_by_builtin(instruction, type->isFloatTy() ? "_Z4fmodff" : "_Z4fmoddd", type,
                       {instruction.getOperand(0), instruction.getOperand(1)});
  else if (call && call->getIntrinsicID() == Intrinsic::ldexp)
    replace_by_builtin(
        instruction, type->isFloatTy() ? "_Z5ldexpfi" : "_Z5ldexpdi", type,
        {call->getArgOperand(0), build.CreateSExtOrTrunc(call->getArgOperand(1), build.getInt32Ty())});
}

/// The back end merges two changes of width as if all integers had 64 bits, and the result is invalid. An
/// operation that does nothing keeps them apart.
void separate_casts(Function& function) {
  const auto changes_width = [](const Value* value) { return isa<TruncInst, ZExtInst, SExtInst>(value); };
  for (CastInst* cast : all_of_type<CastInst>(function))
    if (Value* from = cast->getOperand(0); changes_width(cast) && changes_width(from))
      cast->setOperand(0, BinaryOperator::CreateOr(from, Constant::getNullValue(from->getType()), "",
                                                   cast->getIterator()));
}

MDNode* numbers(LLVMContext& context, ArrayRef<unsigned> values) {
  return MDNode::get(context, map_to_vector(values, [&](unsigned value) -> Metadata* {
                       return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value));
                     }));
}

void prepare(Function& function) {
  LLVMContext& context = function.getContext();
  for (Instruction* instruction : all_of_type(function)) use_builtins(*instruction);
  separate_casts(function);
  for (Instruction& instruction : instructions(function)) {
    instruction.dropUnknownNonDebugMetadata();
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
      const bool is_shared = instruction.getOperand(0)->getType()->getPointerAddressSpace() == shared_space;
      setAtomicSyncScopeID(&instruction, context.getOrInsertSyncScopeID(is_shared ? "workgroup" : "device"));
    } else if (auto* call = dyn_cast<CallInst>(&instruction); call && !isa<IntrinsicInst>(call)) {
      call->setCallingConv(CallingConv::SPIR_FUNC);
      call->getCalledFunction()->setCallingConv(CallingConv::SPIR_FUNC);
      call->setAttributes({});
    }
  }
  if (is_entry(function)) {
    function.setCallingConv(CallingConv::SPIR_KERNEL);
    function.setMetadata("reqd_work_group_size", numbers(context, {group_size_of(function), 1, 1}));
  } else {
    // The back end would take some names for those of built-in functions.
    function.setName("f");
    function.setAttributes({});
  }
}

std::string generate(Module& module, const Target& target) {
  // The back end keeps state in statics and in the machine, and by default ends the process when it fails.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const ScopedFatalErrorHandler throwing([](void*, const char* reason, bool) {
    throw beyond_device(std::string("code that LLVM cannot turn into SPIR-V: ") + reason);
  });
  const std::unique_ptr<TargetMachine> machine(
      target.createTargetMachine(module.getTargetTriple(), "", "", {}, {}, {}, CodeGenOptLevel::None));

  SmallString<0> binary;
  raw_svector_ostream out(binary);
  legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, out, nullptr, CodeGenFileType::ObjectFile))
    throw internal_error("LLVM cannot write SPIR-V");
  passes.run(module);
  return std::string(binary);
}

} // namespace
} // namespace opencl

std::string emit_spirv(Module& module, optimizer& passes, TargetMachine& machine,
                       const detail::gpu_spec& spec) {
  opencl::legalize(module, passes, spec);
  for (Function& function : module)
    if (!function.isDeclaration()) opencl::prepare(function);
  passes.run(module, "globaldce");
  for (NamedMDNode& node : make_early_inc_range(module.named_metadata())) module.eraseNamedMetadata(&node);
  module.getOrInsertNamedMetadata("opencl.ocl.version")
      ->addOperand(opencl::numbers(module.getContext(), {1, 2}));
  module.setTargetTriple(Triple(opencl::oldest_version));
  return opencl::generate(module, machine.getTarget());
}

} // namespace ferry::compiler
