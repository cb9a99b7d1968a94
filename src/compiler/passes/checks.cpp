#include "compiler/passes/checks.hpp"

#include "common/embedded_ir.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/Local.h>

namespace ferry::compiler {
namespace {

void check_division(BinaryOperator& division) {
  Value* divisor = division.getOperand(1);
  if (auto* known = dyn_cast<ConstantInt>(divisor); known && !known->isZero() && !known->isMinusOne()) return;
  IRBuilder<> build(&division);
  const auto in_any_lane = [&](Value* test) {
    return test->getType()->isVectorTy() ? build.CreateOrReduce(test) : test;
  };
  Value* by_zero = build.CreateZExt(in_any_lane(build.CreateIsNull(divisor)), build.getInt32Ty());
  fail_if(in_any_lane(division_traps(build, division.getOpcode(), division.getOperand(0), divisor)), division,
          "ferry_fail_division", by_zero);
}

/// Whether the address is read or written, rather than just kept, as `&a[n]` may be.
bool is_accessed(const Value& address) {
  return any_of(address.uses(), [](const Use& use) {
    const User* user = use.getUser();
    if (const auto* call = dyn_cast<CallBase>(user))
      return isa<MemIntrinsic>(call) ||
             (call->isArgOperand(&use) && call->getParamDereferenceableBytes(use.getOperandNo()) > 0);
    if (const auto* member = dyn_cast<GetElementPtrInst>(user))
      return member->getNumIndices() > 1 && is_accessed(*member);
    return getLoadStorePointerOperand(user) == use.get();
  });
}

/// Clang writes `a[i]` as `getelementptr [N x T], a, 0, i`. A last member of one element may be a flexible
/// array.
void check_c_array(GetElementPtrInst& address) {
  const auto* type = dyn_cast<ArrayType>(address.getSourceElementType());
  if (!type || type->getNumElements() < 2 || address.getNumIndices() != 2) return;
  IRBuilder<> build(&address);
  Value* index = build.CreateSExtOrTrunc(address.getOperand(2), build.getInt64Ty());
  Value* extent = build.getInt64(type->getNumElements());
  fail_if(is_accessed(address) ? build.CreateICmpUGE(index, extent) : build.CreateICmpUGT(index, extent),
          address, "ferry_fail_bounds", {index, extent, ConstantPointerNull::get(build.getPtrTy())});
}

void check_container(CallBase& access, StringRef description) {
  SmallVector<StringRef, 4> words;
  description.split(words, ' ');
  const StringRef form = words[1];
  const std::uint64_t offset = std::stoull(words[2].str()), number = std::stoull(words[3].str());

  IRBuilder<> build(&access);
  Type* index_type = build.getInt64Ty();
  const auto member = [&](Type* type, std::uint64_t at) {
    return build.CreateLoad(
        type, build.CreateConstGEP1_64(build.getInt8Ty(), access.getArgOperand(0), offset + at));
  };
  const auto distance = [&](Value* first, std::uint64_t last_at) {
    return build.CreateSub(build.CreatePtrToInt(member(build.getPtrTy(), last_at), index_type),
                           build.CreatePtrToInt(first, index_type));
  };
  Value* data = ConstantPointerNull::get(build.getPtrTy());
  Value* extent = build.getInt64(number);
  if (form != "fixed") data = member(build.getPtrTy(), 0);
  if (form == "counted")
    extent = member(index_type, 8);
  else if (form == "range")
    extent = build.CreateExactSDiv(distance(data, 8), extent);
  else if (form == "bits")
    extent = build.CreateAdd(build.CreateShl(distance(data, 16), 3),
                             build.CreateZExt(member(build.getInt32Ty(), 24), index_type));
  Value* index = words[0] == "index" ? access.getArgOperand(1) : build.getInt64(0);
  fail_if(build.CreateICmpUGE(index, extent), access, "ferry_fail_bounds", {index, extent, data});
}

/// Unlike `unreachable`, this lets LLVM assume nothing of the condition that led here.
void never_enter(BasicBlock& block) {
  auto* test = cast<BranchInst>(block.getSinglePredecessor()->getTerminator());
  test->setCondition(ConstantInt::getBool(block.getContext(), test->getSuccessor(1) == &block));
  ConstantFoldTerminator(test->getParent());
}

void insert_check(Instruction& instruction) {
  if (instruction.isIntDivRem()) {
    check_division(cast<BinaryOperator>(instruction));
  } else if (auto* address = dyn_cast<GetElementPtrInst>(&instruction)) {
    if (instruction.getFunction()->getSubprogram()) check_c_array(*address); // only the user's code has one
  } else if (auto* call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction()) {
    const Attribute container = call->getCalledFunction()->getFnAttribute(embedded_ir::container_attribute);
    if (container.isValid()) check_container(*call, container.getValueAsString());
  }
}

} // namespace

CallInst* call_failure(IRBuilderBase& build, StringRef name, ArrayRef<Value*> details) {
  SmallVector<Value*> arguments{ConstantPointerNull::get(build.getPtrTy()), build.getInt32(0)};
  append_range(arguments, details);
  const auto types = to_vector(map_range(arguments, [](Value* value) { return value->getType(); }));
  CallInst* call = build.CreateCall(build.GetInsertBlock()->getModule()->getOrInsertFunction(
                                        name, FunctionType::get(build.getVoidTy(), types, false)),
                                    arguments);
  call->getCalledFunction()->setDoesNotThrow();
  return call;
}

void fail_if(Value* failed, Instruction& before, StringRef name, ArrayRef<Value*> details) {
  if (auto* known = dyn_cast<Constant>(failed); known && known->isNullValue()) return;
  IRBuilder<> build(insert_rare_branch(failed, &before, true));
  build.SetCurrentDebugLocation(before.getDebugLoc());
  call_failure(build, name, details)->getCalledFunction()->setDoesNotReturn();
}

void insert_checks(kernel& k) {
  for (Function& function : *k.module) {
    if (k.request.facts.checked) {
      for (Instruction* instruction : all_of_type(function)) insert_check(*instruction);
    } else {
      for (CallBase* call : all_of_type<CallBase>(function))
        if (calls(*call, "ferry_throw_bounds")) never_enter(*call->getParent());
    }
  }
}

void locate_checks(kernel& k, Function& function, bool finally) {
  IRBuilder<> build(k.context);
  for (const StringRef name : {"ferry_fail_bounds", "ferry_fail_division", "ferry_fail_race",
                               "ferry_fail_shared", "ferry_fail_usage"})
    for (CallBase* call : calls_of(*k.module, name)) {
      const DebugLoc& location = call->getDebugLoc();
      if (call->getFunction() != &function || !isa<ConstantPointerNull>(call->getArgOperand(0)) ||
          (!location && !finally))
        continue;
      const StringRef file = location ? location->getFilename() : k.request.code->name;
      const std::string symbol = ("ferry.file." + file).str();
      GlobalVariable* text = k.module->getNamedGlobal(symbol);
      call->setArgOperand(0, text ? text : build.CreateGlobalString(file, symbol, 0, k.module.get()));
      call->setArgOperand(1, build.getInt32(location ? location.getLine() : 0));
    }
}

} // namespace ferry::compiler
