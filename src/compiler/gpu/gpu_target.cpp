#include "compiler/gpu/gpu_target.hpp"

#include "compiler/gpu/atomics.hpp"
#include "compiler/gpu/portable_ir.hpp"
#include "compiler/ir_tools.hpp"
#include "compiler/opencl/opencl.hpp"
#include "compiler/targets/linker.hpp"
#include "compiler/targets/machine.hpp"

#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/TargetParser/TargetParser.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace ferry::compiler {
namespace {

using detail::gpu_format;

/// The PTX of the newest of these that a card has. Its driver compiles that for the card itself.
constexpr unsigned ptx_architectures[] = {90, 89, 87, 86, 80, 75, 72, 70, 62, 61, 60, 53, 52, 50};

/// Every driver of ROCm 5 and later loads it.
constexpr unsigned code_object_version = 400;

unsigned ptx_architecture(StringRef name) {
  unsigned number = 0;
  if (StringRef digits = name; digits.consume_front("sm_") && !digits.rtrim("af").getAsInteger(10, number))
    for (const unsigned known : ptx_architectures)
      if (known <= number) return known;
  throw internal_error("'" + name.str() + "' is not a CUDA architecture from sm_50 on");
}

std::unique_ptr<TargetMachine> make_gpu_machine(const detail::gpu_spec& spec) {
  if (spec.format == gpu_format::ptx)
    return make_machine(Triple("nvptx64-nvidia-cuda"),
                        "sm_" + std::to_string(ptx_architecture(spec.architecture)), "+ptx78");
  if (spec.format != gpu_format::hsaco) return make_machine(Triple("spirv64-unknown-unknown"), "", "");
  // Code that names no feature runs with each on or off.
  const StringRef processor = StringRef(spec.architecture).split(':').first;
  if (AMDGPU::parseArchAMDGCN(processor) == AMDGPU::GK_NONE)
    throw internal_error("'" + processor.str() + "' is not an AMD architecture that LLVM knows");
  return make_machine(Triple("amdgcn-amd-amdhsa"), processor, "");
}

void replace_primitive(Module& module, const char* name,
                       function_ref<Value*(IRBuilderBase&, CallBase&)> emit) {
  for (CallBase* call : calls_of(module, name)) {
    IRBuilder<> build(call);
    replace_and_erase(*call, emit(build, *call));
  }
}

void replace_primitive(Module& module, const char* name, Intrinsic::ID intrinsic) {
  replace_primitive(module, name,
                    [&](IRBuilderBase& build, CallBase&) { return build.CreateIntrinsic(intrinsic, {}); });
}

/// A pointer to constant memory cannot be a parameter.
void use_own_constant_memory(Function& entry) {
  for (Argument& passed : entry.args()) {
    if (passed.getType() != PointerType::get(entry.getContext(), constant_space)) continue;
    Type* bytes = ArrayType::get(Type::getInt8Ty(entry.getContext()), detail::all_table_bytes);
    passed.replaceAllUsesWith(entry.getParent()->getOrInsertGlobal(detail::tables_symbol, bytes, [&] {
      auto* tables =
          new GlobalVariable(*entry.getParent(), bytes, false, GlobalValue::ExternalLinkage,
                             Constant::getNullValue(bytes), detail::tables_symbol, nullptr,
                             GlobalValue::NotThreadLocal, constant_space, /*isExternallyInitialized=*/true);
      tables->setAlignment(Align(detail::gpu_alignment));
      return tables;
    }));
  }
}

/// The least and the greatest.
std::pair<unsigned, unsigned> group_sizes_of(const Function& entry) {
  const unsigned size = entry.getFnAttributeAsParsedInteger(group_size_attribute);
  return {std::max(size, 1U), size > 0 ? size : detail::max_group_size};
}

void lower_for_ptx(kernel& k) {
  Module& module = *k.module;
  replace_primitive(module, primitive::thread, Intrinsic::nvvm_read_ptx_sreg_tid_x);
  replace_primitive(module, primitive::group, Intrinsic::nvvm_read_ptx_sreg_ctaid_x);
  replace_primitive(module, primitive::barrier, [](IRBuilderBase& build, CallBase&) {
    return build.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {build.getInt32(0)});
  });
  replace_primitive(module, primitive::warp_barrier, [](IRBuilderBase& build, CallBase&) {
    return build.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {build.getInt32(~0U)});
  });

  replace_primitive(module, primitive::shuffle_down, [](IRBuilderBase& build, CallBase& call) {
    return build.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_down_i32,
                                 {build.getInt32(~0U), build.CreateFreeze(call.getArgOperand(0)),
                                  call.getArgOperand(1), build.getInt32(31)});
  });
  replace_primitive(module, primitive::shuffle, [](IRBuilderBase& build, CallBase& call) {
    return build.CreateIntrinsic(
        Intrinsic::nvvm_shfl_sync_idx_i32,
        {build.getInt32(~0U), call.getArgOperand(0), call.getArgOperand(1), build.getInt32(31)});
  });
  replace_primitive(module, primitive::ballot, [](IRBuilderBase& build, CallBase& call) {
    return build.CreateZExt(
        build.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, {build.getInt32(~0U), call.getArgOperand(0)}),
        call.getType());
  });
  for (Function& function : module) {
    if (!function.hasFnAttribute(group_size_attribute)) continue;
    function.setCallingConv(CallingConv::PTX_Kernel);
    use_own_constant_memory(function);
    function.addFnAttr("nvvm.maxntid", std::to_string(group_sizes_of(function).second));
  }
  settle_ptx_atomics(module, has_independent_threads(*k.request.gpu));
}

void lower_for_amdgpu(kernel& k, unsigned lanes) {
  Module& module = *k.module;
  settle_amdgpu_atomics(module);
  replace_primitive(module, primitive::thread, Intrinsic::amdgcn_workitem_id_x);
  replace_primitive(module, primitive::group, Intrinsic::amdgcn_workgroup_id_x);
  const auto replace_barrier = [&](const char* name, StringRef scope_name, Intrinsic::ID wait) {
    replace_primitive(module, name, [&](IRBuilderBase& build, CallBase&) {
      const SyncScope::ID scope = k.context.getOrInsertSyncScopeID(scope_name);
      build.CreateFence(AtomicOrdering::Release, scope);
      build.CreateIntrinsic(wait, {});
      return build.CreateFence(AtomicOrdering::Acquire, scope);
    });
  };
  replace_barrier(primitive::barrier, "workgroup", Intrinsic::amdgcn_s_barrier);
  replace_barrier(primitive::warp_barrier, "wavefront", Intrinsic::amdgcn_wave_barrier);
  replace_primitive(module, primitive::shuffle_down, [&](IRBuilderBase& build, CallBase& call) {
    Value* source =
        build.CreateAdd(build.CreateIntrinsic(Intrinsic::amdgcn_workitem_id_x, {}), call.getArgOperand(1));
    return build.CreateIntrinsic(
        Intrinsic::amdgcn_ds_bpermute,
        {build.CreateShl(build.CreateAnd(source, lanes - 1), 2), build.CreateFreeze(call.getArgOperand(0))});
  });
  replace_primitive(module, primitive::shuffle, [&](IRBuilderBase& build, CallBase& call) {
    return build.CreateIntrinsic(
        Intrinsic::amdgcn_ds_bpermute,
        {build.CreateShl(build.CreateAnd(call.getArgOperand(1), lanes - 1), 2), call.getArgOperand(0)});
  });
  replace_primitive(module, primitive::ballot, [&](IRBuilderBase& build, CallBase& call) {
    return build.CreateZExt(
        build.CreateIntrinsic(build.getIntNTy(lanes), Intrinsic::amdgcn_ballot, call.getArgOperand(0)),
        call.getType());
  });
  module.addModuleFlag(Module::Error, "amdhsa_code_object_version", code_object_version);
  for (Function& function : module) {
    for (LifetimeIntrinsic* marker : all_of_type<LifetimeIntrinsic>(function)) marker->eraseFromParent();
    for (AllocaInst* variable : all_of_type<AllocaInst>(function)) {
      IRBuilder<> build(variable);
      AllocaInst* own = build.CreateAlloca(variable->getAllocatedType());
      own->setAlignment(variable->getAlign());
      build.SetInsertPoint(function.front().getFirstNonPHIOrDbgOrAlloca());
      own->moveBefore(function.front().begin());
      replace_and_erase(*variable, build.CreateAddrSpaceCast(own, variable->getType()));
    }
    if (!function.hasFnAttribute(group_size_attribute)) continue;
    const auto [least, greatest] = group_sizes_of(function);
    function.setCallingConv(CallingConv::AMDGPU_KERNEL);
    function.setVisibility(GlobalValue::ProtectedVisibility);
    function.addFnAttr("amdgpu-flat-work-group-size", (Twine(least) + "," + Twine(greatest)).str());
    function.addFnAttr("uniform-work-group-size", "true");
  }
}

} // namespace

bool has_independent_threads(const detail::gpu_spec& spec) {
  return spec.format == gpu_format::ptx && ptx_architecture(spec.architecture) >= 70;
}

gpu_target::gpu_target(const detail::gpu_spec& spec) : machine(make_gpu_machine(spec)) {
  if (spec.format == gpu_format::ptx) lanes = 32;
  if (spec.format == gpu_format::hsaco)
    lanes = machine->getMCSubtargetInfo()->checkFeatures("+wavefrontsize64") ? 64 : 32;
}

void gpu_target::lower(kernel& k) const {
  k.module->setTargetTriple(machine->getTargetTriple());
  k.module->setDataLayout(machine->createDataLayout());
  if (k.request.gpu->format == gpu_format::ptx) lower_for_ptx(k);
  if (k.request.gpu->format == gpu_format::hsaco) lower_for_amdgpu(k, lanes);
}

std::string gpu_target::emit(kernel& k, optimizer& passes) const {
  const detail::gpu_spec& spec = *k.request.gpu;
  if (spec.format == gpu_format::opencl_c) return emit_opencl_c(*k.module, passes, spec);
  if (spec.format == gpu_format::spirv) return emit_spirv(*k.module, passes, spec);

  std::string ir;
  if (k.request.embed_ir) raw_string_ostream(ir) << *k.module;
  if (spec.format == gpu_format::hsaco) {
    if (!ir.empty()) embedBufferInModule(*k.module, MemoryBufferRef(ir, "ir"), ".ferry.ir");
    if (GlobalVariable* text = k.module->getNamedGlobal("llvm.embedded.object")) text->clearMetadata();
    return link_code_object(generate_code(k, *machine, CodeGenFileType::ObjectFile));
  }
  std::string ptx = generate_code(k, *machine, CodeGenFileType::AssemblyFile);
  if (!ir.empty())
    for (const StringRef line : split(ir, '\n')) ptx += ("//ir " + line + "\n").str();
  return ptx;
}

} // namespace ferry::compiler
