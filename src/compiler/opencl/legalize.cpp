#include "compiler/opencl/legalize.hpp"

#include "compiler/kernel.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Local.h>

namespace ferry::compiler::opencl {
namespace {

bool has_plain_signature(const Function& function) {
  return all_of(function.getFunctionType()->subtypes(),
                [](Type* type) { return type->isVoidTy() || type->isIntegerTy(1) || is_plain_number(type); });
}

/// This spares the later steps from splitting parameters and results.
void inline_unusual_functions(Module& module) {
  for (Function& function : make_early_inc_range(module)) {
    if (function.isDeclaration() || is_entry(function) || has_plain_signature(function)) continue;
    for (CallBase* call : calls_of(module, function.getName())) inline_call(*call);
    function.eraseFromParent();
  }
}

void add_offset_parameters(Function& entry) {
  SmallVector<Type*> types;
  for (const Argument& parameter : entry.args()) {
    types.push_back(parameter.getType());
    if (parameter.getType()->isPointerTy()) types.push_back(Type::getInt64Ty(entry.getContext()));
  }
  Function* wider = Function::Create(FunctionType::get(entry.getReturnType(), types, false),
                                     entry.getLinkage(), "", entry.getParent());
  wider->takeName(&entry);
  wider->addFnAttr(entry.getFnAttribute(group_size_attribute));
  wider->splice(wider->end(), &entry);

  IRBuilder<> build(&wider->front(), wider->front().getFirstNonPHIOrDbgOrAlloca());
  Argument* next = wider->arg_begin();
  for (Argument& parameter : entry.args()) {
    if (parameter.hasNoAliasAttr()) next->addAttr(Attribute::NoAlias);
    Value* value = next++;
    parameter.replaceAllUsesWith(value->getType()->isPointerTy() ? build.CreatePtrAdd(value, next++) : value);
  }
  entry.eraseFromParent();
}

/// Whole words, since an atomic operation on a byte touches its word.
void pad_shared_arrays(Module& module) {
  for (GlobalVariable* old : to_vector(make_pointer_range(module.globals()))) {
    old->removeDeadConstantUsers();
    if (!old->use_empty()) {
      if (old->getAddressSpace() != shared_space) throw beyond_device("a global variable");
      const std::uint64_t size = module.getDataLayout().getTypeAllocSize(old->getValueType());
      Type* bytes = ArrayType::get(Type::getInt8Ty(module.getContext()), alignTo(std::max(size, 1UL), 4));
      auto* padded =
          new GlobalVariable(module, bytes, false, GlobalValue::InternalLinkage, UndefValue::get(bytes),
                             "shared", nullptr, GlobalValue::NotThreadLocal, shared_space);
      padded->setAlignment(std::max(module.getDataLayout().getPreferredAlign(old), Align(4)));
      old->replaceAllUsesWith(padded);
    }
    old->eraseFromParent();
  }
}

void expand_constant_expressions(Function& function) {
  SmallSetVector<Constant*, 8> expressions;
  for (Instruction& instruction : instructions(function))
    for (Value* operand : instruction.operands())
      if (auto* expression = dyn_cast<ConstantExpr>(operand)) expressions.insert(expression);
  convertUsersOfConstantsToInstructions(expressions.getArrayRef(), &function, /*RemoveDeadConstants=*/false,
                                        /*IncludeSelf=*/true);
}

/// LLVM may compute a value that overflows and then not use it. C may not.
void drop_speculative_flags(Function& function) {
  SmallVector<Instruction*> speculative;
  for (Instruction& instruction : instructions(function))
    if (instruction.hasPoisonGeneratingFlags() && !isa<PossiblyDisjointInst>(instruction) &&
        !programUndefinedIfPoison(&instruction))
      speculative.push_back(&instruction);
  for (Instruction* instruction : speculative) instruction->dropPoisonGeneratingFlags();

  // A driver's compiler follows a sum through a loop more readily.
  for (PossiblyDisjointInst* either : all_of_type<PossiblyDisjointInst>(function))
    if (either->isDisjoint() && !either->getType()->isIntOrIntVectorTy(1))
      replace_and_erase(*either, IRBuilder<>(either).CreateAdd(either->getOperand(0), either->getOperand(1)));
}

void make_variables_bytes(Function& function) {
  for (AllocaInst* variable : all_of_type<AllocaInst>(function)) {
    const std::optional<TypeSize> size = variable->getAllocationSize(function.getDataLayout());
    if (!size) throw beyond_device("a variable whose size is not constant");
    IRBuilder<> build(&function.front(), function.front().begin());
    AllocaInst* bytes =
        build.CreateAlloca(ArrayType::get(build.getInt8Ty(), std::max(size->getFixedValue(), 1UL)));
    bytes->setAlignment(variable->getAlign());
    replace_and_erase(*variable, bytes);
  }
}

void make_addresses_bytes(Function& function) {
  for (GetElementPtrInst* address : all_of_type<GetElementPtrInst>(function)) {
    IRBuilder<> build(address);
    Value* offset = emitGEPOffset(&build, function.getDataLayout(), address);
    replace_and_erase(
        *address, build.CreatePtrAdd(address->getPointerOperand(), offset, "", address->getNoWrapFlags()));
  }
  // C orders only the pointers into one object, and SPIR-V 1.0 compares none.
  for (ICmpInst* test : all_of_type<ICmpInst>(function)) {
    if (!test->getOperand(0)->getType()->isPointerTy()) continue;
    IRBuilder<> build(test);
    for (Use& side : test->operands()) side = build.CreatePtrToInt(side, build.getInt64Ty());
  }
}

/// Contraction is off in the driver, so what fast-math flags allow is done here.
void fuse_where_allowed(Function& function) {
  for (BinaryOperator* sum : all_of_type<BinaryOperator>(function)) {
    const bool subtracts = sum->getOpcode() == Instruction::FSub;
    if ((!subtracts && sum->getOpcode() != Instruction::FAdd) || !sum->hasAllowContract()) continue;
    for (const unsigned side : {0U, 1U}) {
      const auto* product = dyn_cast<BinaryOperator>(sum->getOperand(side));
      if (!product || product->getOpcode() != Instruction::FMul || !product->hasAllowContract()) continue;
      IRBuilder<> build(sum);
      Value *factor = product->getOperand(0), *term = sum->getOperand(1 - side);
      if (Value*& negated = side == 0 ? term : factor; subtracts) negated = build.CreateFNeg(negated);
      replace_and_erase(*sum, build.CreateFMA(factor, product->getOperand(1), term));
      break;
    }
  }
}

void define_everything(Function& function) {
  for (UnreachableInst* end : all_of_type<UnreachableInst>(function)) {
    Type* result = function.getReturnType();
    ReturnInst::Create(function.getContext(), result->isVoidTy() ? nullptr : Constant::getNullValue(result),
                       end->getIterator());
    end->eraseFromParent();
  }
  for (Instruction& instruction : instructions(function))
    for (Use& operand : instruction.operands())
      if (isa<UndefValue>(operand))
        operand = Constant::getNullValue(operand->getType());
      else if (auto* vector = dyn_cast<ConstantVector>(operand))
        operand =
            Constant::replaceUndefsWith(vector, Constant::getNullValue(vector->getType()->getScalarType()));
  for (FreezeInst* frozen : all_of_type<FreezeInst>(function))
    replace_and_erase(*frozen, frozen->getOperand(0));
}

void check_type(const Type* type, const detail::gpu_spec& spec) {
  type = type->getScalarType();
  if (type->isDoubleTy() && !spec.has_doubles)
    throw beyond_device("double precision, which the device lacks");
  if (type->is16bitFPTy()) throw beyond_device("half precision, which OpenCL C lacks");
  if (type->isFloatingPointTy() && !is_plain_number(type))
    throw beyond_device("long double, which the device lacks");
}

bool can_call(const CallInst& call) {
  const Function* callee = call.getCalledFunction();
  return callee &&
         (!callee->isDeclaration() || builtin_for(call) ||
          is_contained({primitive::thread, primitive::group, primitive::barrier}, callee->getName()));
}

void check_support(const Function& function, const detail::gpu_spec& spec) {
  for (const Type* type : function.getFunctionType()->subtypes()) check_type(type, spec);
  for (const Instruction& instruction : instructions(function)) {
    check_type(instruction.getType(), spec);
    for (const Value* operand : instruction.operands()) check_type(operand->getType(), spec);
    if (isa<LoadInst, StoreInst>(instruction) && getLoadStoreType(&instruction)->isPointerTy())
      throw beyond_device("a pointer that is kept in memory");
    if (const auto* call = dyn_cast<CallInst>(&instruction); call && !can_call(*call)) give_up(*call);
    if (isa<AddrSpaceCastInst>(instruction) ||
        (instruction.isTerminator() && !isa<BranchInst, ReturnInst>(instruction)))
      give_up(instruction);
  }
}

/// A branch to nowhere would become a return, and PoCL cannot have one of those before a barrier.
void remove_dead_ends(Function& function, optimizer& passes) {
  if (any_of(function, is_dead_end)) passes.run(function, "simplifycfg");
}

void legalize(Function& function, optimizer& passes, const detail::gpu_spec& spec) {
  remove_dead_ends(function, passes);
  passes.run(function, "lower-switch");
  removeUnreachableBlocks(function);
  expand_constant_expressions(function);
  drop_speculative_flags(function);
  make_variables_bytes(function);
  expand_block_moves(function);
  expand_atomics(function);
  expand_intrinsics(function, spec);
  split_composites(function);
  make_addresses_bytes(function);
  round_up_integers(function);
  split_integers(function);
  if (spec.has_fma) fuse_where_allowed(function);
  passes.run(function, "fix-irreducible");

  // Simplifying relies on the first round, and may bring poison back.
  define_everything(function);
  passes.run(function, "instsimplify,adce");
  expand_constant_expressions(function);
  define_everything(function);
  check_support(function, spec);
}

} // namespace

void give_up(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call)
    throw beyond_device(std::string("a kind of ") + instruction.getOpcodeName() + " that OpenCL lacks");
  if (call->isInlineAsm()) throw beyond_device("inline assembly");
  if (call->isIndirectCall()) throw beyond_device("a call through a pointer");
  throw beyond_device("a call of " + call->getCalledOperand()->getName().str() + ", which OpenCL lacks");
}

SmallSetVector<const GlobalVariable*, 4> shared_arrays_of(const Function& function) {
  SmallSetVector<const GlobalVariable*, 4> arrays;
  for (const Instruction& instruction : instructions(function))
    for (const Value* operand : instruction.operands())
      if (const auto* array = dyn_cast<GlobalVariable>(operand)) arrays.insert(array);
  return arrays;
}

unsigned group_size_of(const Function& entry) {
  return entry.getFnAttributeAsParsedInteger(group_size_attribute);
}

void legalize(Module& module, optimizer& passes, const detail::gpu_spec& spec) {
  StripDebugInfo(module);
  passes.run(module, "globaldce");
  inline_unusual_functions(module);
  pad_shared_arrays(module);
  for (Function* function : to_vector(make_pointer_range(module))) {
    if (!is_entry(*function)) continue;
    if (!function->hasFnAttribute(group_size_attribute))
      throw internal_error(function->getName().str() + " has no group size");
    add_offset_parameters(*function);
  }
  for (Function& function : module)
    if (!function.isDeclaration()) legalize(function, passes, spec);
  passes.run(module, "globaldce");
}

} // namespace ferry::compiler::opencl
