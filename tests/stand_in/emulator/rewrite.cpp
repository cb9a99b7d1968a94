#include "rewrite.hpp"

#include "failure.hpp"
#include "grid.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace stand_in {
namespace {

using namespace llvm;

constexpr unsigned global_space = 1, shared_space = 3, constant_space = 4;
constexpr std::size_t max_private_bytes = 512 << 10, max_parameter_bytes = 4096;

[[noreturn]] void reject(const Twine& why) { throw failure{invalid_image, why.str()}; }

/// Whether it is a pointer that the host cannot follow.
bool is_device_pointer(const Value* value) {
  const Type* type = value->getType()->getScalarType();
  return type->isPointerTy() &&
         is_contained({global_space, shared_space, constant_space}, type->getPointerAddressSpace());
}

SmallPtrSet<const Function*, 2> functions_using(const Value& value) {
  SmallPtrSet<const Function*, 2> found;
  for (const User* user : value.users())
    if (const auto* instruction = dyn_cast<Instruction>(user))
      found.insert(instruction->getFunction());
    else
      found.insert_range(functions_using(*user));
  return found;
}

/// Replaces the variables with addresses that are aligned no better than they ask.
std::vector<shared_variable> place_shared_variables(Module& module) {
  const DataLayout& layout = module.getDataLayout();
  const std::size_t max_shared_bytes = module.getTargetTriple().isAMDGPU() ? 64 << 10 : 48 << 10;
  std::vector<shared_variable> placed;
  DenseMap<const Function*, std::size_t> totals;
  for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
    if (!variable.getName().starts_with("llvm.")) {
      if (variable.getAddressSpace() != shared_space) reject(variable.getName() + " is not in shared memory");
      const std::uint64_t start =
          (placed.size() << shared_offset_bits) + layout.getPreferredAlign(&variable).value();
      for (const Function* user : functions_using(variable)) {
        totals[user] += layout.getTypeAllocSize(variable.getValueType());
        if (totals[user] > max_shared_bytes) reject("the code uses too much shared memory");
      }
      variable.replaceAllUsesWith(ConstantExpr::getIntToPtr(
          ConstantInt::get(Type::getInt64Ty(module.getContext()), start), variable.getType()));
      placed.push_back({start, layout.getTypeAllocSize(variable.getValueType())});
    }
    variable.eraseFromParent();
  }

  return placed;
}

void place_constant_variables(Module& module, const constant_placer& place) {
  for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
    if (variable.getAddressSpace() != constant_space || variable.getName().starts_with("llvm.")) continue;
    const address start =
        place(variable.getName().str(), module.getDataLayout().getTypeAllocSize(variable.getValueType()));
    variable.replaceAllUsesWith(ConstantExpr::getIntToPtr(
        ConstantInt::get(Type::getInt64Ty(module.getContext()), start), variable.getType()));
    variable.eraseFromParent();
  }
}

class body_rewriter {
public:
  explicit body_rewriter(Module& module) : layout_(module.getDataLayout()), builder_(module.getContext()) {}

  void rewrite(Function& function) {
    std::size_t private_bytes = 0;
    for (Instruction& next : make_early_inc_range(instructions(function))) {
      builder_.SetInsertPoint(&next);
      if (auto* variable = dyn_cast<AllocaInst>(&next)) {
        if (!variable->isStaticAlloca()) reject(function.getName() + " has a variable of unknown size");
        const std::size_t size = variable->getAllocationSize(layout_).value_or(TypeSize::getZero());
        variable->setAllocatedType(ArrayType::get(builder_.getInt8Ty(), size));
        variable->setOperand(0, builder_.getInt32(1));
        private_bytes += size;
      } else {
        rewrite(next);
      }
    }
    if (private_bytes > max_private_bytes) reject(function.getName() + " uses too much private memory");
  }

private:
  void rewrite(Instruction& next) {
    if (auto* load = dyn_cast<LoadInst>(&next)) {
      if (load->isVolatile() || load->isAtomic()) poll();
      check_access(*load, load->getType());
    } else if (auto* store = dyn_cast<StoreInst>(&next)) {
      check_access(*store, store->getValueOperand()->getType());
    } else if (auto* update = dyn_cast<AtomicRMWInst>(&next)) {
      if (!update->use_empty()) poll();
      if (flushes_subnormals(*update)) update->getOperandUse(1) = flushed(update->getValOperand());
      check_access(*update, update->getType());
    } else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&next)) {
      poll();
      check_access(*swap, swap->getNewValOperand()->getType());
    } else if (auto* bulk = dyn_cast<MemIntrinsic>(&next)) {
      redirect(bulk->getRawDestUse(), bulk->getLength(), bulk->getDestAlign().valueOrOne());
      if (auto* copy = dyn_cast<MemTransferInst>(bulk))
        redirect(copy->getRawSourceUse(), copy->getLength(), copy->getSourceAlign().valueOrOne());
    } else if (auto* element = dyn_cast<GetElementPtrInst>(&next)) {
      // In bytes, since the host may lay types out in another way.
      element->replaceAllUsesWith(
          builder_.CreatePtrAdd(element->getPointerOperand(), emitGEPOffset(&builder_, layout_, element)));
      element->eraseFromParent();
    } else if (auto* call = dyn_cast<CallInst>(&next)) {
      rewrite_call(*call);
    } else if (isa<FenceInst>(next)) {
      next.eraseFromParent(); // a grid runs on one core
    } else if (isa<AddrSpaceCastInst>(next) &&
               (is_device_pointer(&next) || is_device_pointer(next.getOperand(0)))) {
      reject("the code casts between address spaces");
    }
  }

  static bool flushes_subnormals(const AtomicRMWInst& update) {
    return update.getModule()->getTargetTriple().isNVPTX() && update.getOperation() == AtomicRMWInst::FAdd &&
           update.getType()->isFloatTy() && update.getPointerAddressSpace() == global_space;
  }

  Value* flushed(Value* value) {
    return builder_.CreateSelect(builder_.createIsFPClass(value, fcSubnormal),
                                 ConstantFP::getZero(value->getType()), value);
  }

  void rewrite_call(CallInst& call) {
    Function* callee = call.getCalledFunction();
    if (!callee) reject("the code has an indirect call or inline assembly");
    call.setCallingConv(CallingConv::C);
    if (!callee->isDeclaration()) return;
    if (Value* replacement = replacement_for(call, callee->getName())) {
      call.replaceAllUsesWith(replacement);
      call.eraseFromParent();
    } else if (!callee->isIntrinsic() || callee->isTargetIntrinsic() ||
               (any_of(call.args(), is_device_pointer) && call.mayReadOrWriteMemory() &&
                !cast<IntrinsicInst>(call).isAssumeLikeIntrinsic())) {
      reject("the code calls " + callee->getName());
    }
  }

  Value* replacement_for(CallInst& call, StringRef name) {
    Type* type = call.getType();
    const auto with_site = [&] {
      SmallVector<Value*> arguments{builder_.getInt32(++sites_)};
      append_range(arguments, call.args());
      return arguments;
    };
    if (name == "llvm.nvvm.read.ptx.sreg.tid.x" || name == "llvm.amdgcn.workitem.id.x")
      return call_hook(hook::thread, type, {});
    if (name == "llvm.nvvm.read.ptx.sreg.ctaid.x" || name == "llvm.amdgcn.workgroup.id.x")
      return call_hook(hook::group, type, {});
    if (name == "llvm.nvvm.barrier.cta.sync.aligned.all" || name == "llvm.amdgcn.s.barrier")
      return call_hook(hook::barrier, type, {with_site().front()});
    if (name == "llvm.nvvm.shfl.sync.down.i32") return call_hook(hook::shuffle_down, type, with_site());
    if (name == "llvm.nvvm.shfl.sync.idx.i32") return call_hook(hook::shuffle, type, with_site());
    if (name == "llvm.nvvm.vote.ballot.sync" || name.starts_with("llvm.amdgcn.ballot")) {
      Value* vote = builder_.CreateZExt(call.getArgOperand(call.arg_size() - 1), builder_.getInt32Ty());
      return builder_.CreateTrunc(call_hook(hook::ballot, builder_.getInt64Ty(), {with_site().front(), vote}),
                                  type);
    }
    if (name == "llvm.nvvm.bar.warp.sync" || name == "llvm.amdgcn.wave.barrier")
      return call_hook(hook::ballot, builder_.getInt64Ty(), {with_site().front(), builder_.getInt32(0)});
    if (name == "llvm.amdgcn.readlane.i32")
      return call_hook(
          hook::permute, type,
          {with_site().front(), builder_.CreateShl(call.getArgOperand(1), 2), call.getArgOperand(0)});
    if (name == "llvm.amdgcn.ds.bpermute") return call_hook(hook::permute, type, with_site());
    if (call.getIntrinsicID() == Intrinsic::masked_load) return load_lanes(call);
    if (call.getIntrinsicID() == Intrinsic::fmuladd) // GPUs always fuse it
      return builder_.CreateIntrinsic(type, Intrinsic::fma, SmallVector<Value*>(call.args()));
    return nullptr;
  }

  /// LLVM widens neighbouring loads with a gap to one with a constant mask. Only the gap may be out of
  /// bounds.
  Value* load_lanes(CallInst& call) {
    const auto* mask = dyn_cast<Constant>(call.getArgOperand(1));
    if (!mask) return nullptr;
    const auto* type = cast<FixedVectorType>(call.getType());
    Value* result = call.getArgOperand(2);
    for (unsigned lane = 0; lane < type->getNumElements(); ++lane) {
      if (!mask->getAggregateElement(lane)->isOneValue()) continue;
      const std::uint64_t offset = lane * layout_.getTypeStoreSize(type->getElementType());
      LoadInst* load = builder_.CreateAlignedLoad(
          type->getElementType(), builder_.CreatePtrAdd(call.getArgOperand(0), builder_.getInt32(offset)),
          commonAlignment(call.getParamAlign(0).valueOrOne(), offset));
      result = builder_.CreateInsertElement(result, load, lane);
      const IRBuilderBase::InsertPointGuard afterwards(builder_);
      builder_.SetInsertPoint(load);
      check_access(*load, load->getType());
    }
    return result;
  }

  template <class Access>
  void check_access(Access& access, Type* type) {
    redirect(access.getOperandUse(Access::getPointerOperandIndex()),
             builder_.getInt64(layout_.getTypeStoreSize(type)), access.getAlign());
  }

  void redirect(Use& pointer, Value* size, Align alignment) {
    if (!is_device_pointer(pointer)) return;
    Type* type = pointer->getType();
    pointer = call_hook(
        type->getPointerAddressSpace() == shared_space ? hook::shared : hook::global, type,
        {pointer, builder_.CreateZExt(size, builder_.getInt64Ty()), builder_.getInt64(alignment.value())});
  }

  void poll() { call_hook(hook::poll, builder_.getVoidTy(), {}); }

  template <class Hook>
  Value* call_hook(Hook* hook, Type* result, ArrayRef<Value*> arguments) {
    SmallVector<Type*> types;
    for (Value* argument : arguments) types.push_back(argument->getType());
    Value* bits = builder_.getInt64(reinterpret_cast<std::uintptr_t>(hook));
    return builder_.CreateCall(FunctionType::get(result, types, false),
                               builder_.CreateIntToPtr(bits, builder_.getPtrTy()), arguments);
  }

  const DataLayout& layout_;
  IRBuilder<> builder_;
  std::uint32_t sites_ = 0;
};

void read_group_limits(const Function& entry, kernel& into) {
  const auto text = [&](const char* name) {
    return entry.getFnAttribute(name).getValueAsString().split(',');
  };
  const auto [low, high] = text("amdgpu-flat-work-group-size");
  // Each leaves the default if there is no number.
  low.getAsInteger(10, into.min_group);
  high.getAsInteger(10, into.max_group);
  text("nvvm.maxntid").first.getAsInteger(10, into.max_group);
  for (const char* exact : {"nvvm.reqntid", "ferry-group-size"})
    if (text(exact).first != "0" && !text(exact).first.getAsInteger(10, into.max_group))
      into.min_group = into.max_group;
}

/// Gives the entry's name to a function that unpacks its parameters.
kernel wrap_entry(Function& entry) {
  kernel found;
  found.name = entry.getName();
  read_group_limits(entry, found);
  if (entry.arg_size() * 8 > max_parameter_bytes) reject(found.name + " has too many parameters");

  IRBuilder<> builder(entry.getContext());
  Function* wrapper = Function::Create(FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
                                       GlobalValue::ExternalLinkage, "", entry.getParent());
  wrapper->takeName(&entry);
  builder.SetInsertPoint(BasicBlock::Create(entry.getContext(), "", wrapper));
  SmallVector<Value*> arguments;
  for (const Argument& parameter : entry.args()) {
    Type* type = parameter.getType();
    if (type != builder.getInt64Ty() && type != builder.getPtrTy(global_space) &&
        type != builder.getPtrTy(constant_space))
      reject(found.name + " has a parameter that is neither a global pointer nor a word");
    found.is_pointer.push_back(type->isPointerTy());
    arguments.push_back(builder.CreateLoad(
        type, builder.CreateConstGEP1_32(builder.getInt64Ty(), wrapper->getArg(0), parameter.getArgNo())));
  }
  builder.CreateCall(&entry, arguments);
  builder.CreateRetVoid();
  return found;
}

} // namespace

std::vector<kernel> rewrite_for_host(Module& module, const constant_placer& place_constant) {
  place_constant_variables(module, place_constant);
  const std::vector<shared_variable> shared = place_shared_variables(module);
  std::vector<Function*> bodies;
  for (Function& function : module)
    if (!function.isDeclaration()) bodies.push_back(&function);

  std::vector<kernel> entries;
  body_rewriter rewriter(module);
  for (Function* function : bodies) {
    rewriter.rewrite(*function);
    if (is_contained({CallingConv::PTX_Kernel, CallingConv::AMDGPU_KERNEL}, function->getCallingConv())) {
      entries.push_back(wrap_entry(*function));
      entries.back().shared = shared;
    }
    function->setCallingConv(CallingConv::C);
    function->setLinkage(GlobalValue::InternalLinkage);
    function->setAttributes(function->getAttributes().removeFnAttributes(module.getContext()));
  }
  return entries;
}

} // namespace stand_in
