#include "compiler/simd/lanes.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace ferry::compiler {
namespace {

constexpr const char* any_function = "ferry.any";

unsigned lane_count(const Value* mask) { return cast<FixedVectorType>(mask->getType())->getNumElements(); }

/// A value or a struct, in memory where lanes can be picked by number.
class lane_store {
public:
  lane_store(IRBuilderBase& build, Type* scalar, unsigned lanes)
      : build_(build), scalar_(scalar), lanes_(lanes) {
    const auto* parts = dyn_cast<StructType>(scalar);
    for (Type* part : parts ? parts->elements() : ArrayRef(scalar))
      parts_.push_back({part, build.CreateAlloca(FixedVectorType::get(in_memory(part), lanes))});
  }

  void store_all(Value* wide) {
    each([&](unsigned k, const part& at) {
      build_.CreateStore(build_.CreateZExtOrBitCast(field(wide, k), at.memory->getAllocatedType()),
                         at.memory);
    });
  }
  void store(Value* value, Value* lane) {
    each([&](unsigned k, const part& at) {
      build_.CreateStore(build_.CreateZExtOrBitCast(field(value, k), in_memory(at.type)), address(at, lane));
    });
  }
  /// One lane, or with a null `lane` all of them.
  Value* load(Value* lane) {
    Value* whole = PoisonValue::get(lane ? scalar_ : wide_type(scalar_, lanes_));
    each([&](unsigned k, const part& at) {
      Value* raw = lane ? build_.CreateLoad(in_memory(at.type), address(at, lane))
                        : build_.CreateLoad(at.memory->getAllocatedType(), at.memory);
      Value* value = build_.CreateTruncOrBitCast(raw, lane ? at.type : wide_type(at.type, lanes_));
      whole = scalar_->isStructTy() ? build_.CreateInsertValue(whole, value, k) : value;
    });
    return whole;
  }

private:
  struct part {
    Type* type;
    AllocaInst* memory;
  };

  /// Vectors pack odd integers tightly, and arrays do not.
  Type* in_memory(Type* type) const {
    return type->isIntegerTy() ? build_.getIntNTy(PowerOf2Ceil(std::max(8U, type->getIntegerBitWidth())))
                               : type;
  }
  Value* field(Value* value, unsigned k) {
    return scalar_->isStructTy() ? build_.CreateExtractValue(value, k) : value;
  }
  Value* address(const part& at, Value* lane) {
    return build_.CreateGEP(in_memory(at.type), at.memory, lane);
  }
  void each(function_ref<void(unsigned, const part&)> visit) {
    for (unsigned k = 0; k < parts_.size(); ++k) visit(k, parts_[k]);
  }

  IRBuilderBase& build_;
  Type* scalar_;
  unsigned lanes_;
  SmallVector<part, 2> parts_;
};

/// The parameters are the mask, then those of `operands` that are no constants.
void define_lane_loop(Function& helper, const Instruction& model, ArrayRef<Value*> operands) {
  LLVMContext& context = helper.getContext();
  BasicBlock* entry = BasicBlock::Create(context, "", &helper);
  BasicBlock* body = BasicBlock::Create(context, "", &helper);
  BasicBlock* done = BasicBlock::Create(context, "", &helper);
  IRBuilder<> build(entry);
  const unsigned lanes = lane_count(helper.getArg(0));

  Instruction* copy = model.clone();
  copy->setDebugLoc({});
  copy->dropUnknownNonDebugMetadata();
  SmallVector<std::pair<unsigned, lane_store>, 3> inputs;
  for (unsigned position = 0, next = 1; position < operands.size(); ++position) {
    Type* scalar = model.getOperand(position)->getType();
    Value* given = isa<Constant>(operands[position]) ? operands[position] : helper.getArg(next++);
    if (given->getType() == scalar)
      copy->setOperand(position, given);
    else
      inputs.emplace_back(position, lane_store(build, scalar, lanes)).second.store_all(given);
  }
  std::optional<lane_store> results;
  if (!model.getType()->isVoidTy()) results.emplace(build, model.getType(), lanes);
  Value* all = build.CreateBitCast(helper.getArg(0), build.getIntNTy(lanes));
  build.CreateCondBr(build.CreateIsNull(all), done, body);

  build.SetInsertPoint(body);
  PHINode* left = build.CreatePHI(all->getType(), 2);
  Value* lane = build.CreateZExt(build.CreateBinaryIntrinsic(Intrinsic::cttz, left, build.getTrue()),
                                 build.getInt64Ty());
  for (auto& [position, input] : inputs) copy->setOperand(position, input.load(lane));
  build.Insert(copy);
  if (results) results->store(copy, lane);
  if (auto* update = dyn_cast<AtomicRMWInst>(copy);
      update && update->getSyncScopeID() == SyncScope::SingleThread)
    lowerAtomicRMWInst(update);
  Value* rest = build.CreateAnd(left, build.CreateSub(left, ConstantInt::get(left->getType(), 1)));
  left->addIncoming(all, entry);
  left->addIncoming(rest, body);
  build.CreateCondBr(build.CreateIsNull(rest), done, body);

  build.SetInsertPoint(done);
  if (results)
    build.CreateRet(results->load(nullptr));
  else
    build.CreateRetVoid();
}

/// Equal for calls that can share one helper.
std::string helper_name(const Instruction& model, ArrayRef<Value*> operands, const FunctionType& type) {
  if (model.isAtomic() || model.isVolatile()) return "";
  hash_code hash = hash_combine(model.getOpcode(), &type);
  for (const Value* operand : operands) hash = hash_combine(hash, isa<Constant>(operand) ? operand : nullptr);
  if (isa<LoadInst, StoreInst>(model)) hash = hash_combine(hash, getLoadStoreAlignment(&model).value());
  if (const auto* call = dyn_cast<CallBase>(&model))
    hash = hash_combine(hash, call->getAttributes().getRawPointer());
  return "lanes." + utohexstr(hash);
}

} // namespace

Type* wide_type(Type* type, unsigned lanes) {
  if (type->isVoidTy()) return type;
  const auto* parts = dyn_cast<StructType>(type);
  if (!parts) return FixedVectorType::get(type, lanes);
  return StructType::get(type->getContext(), to_vector(map_range(parts->elements(), [&](Type* part) {
                           return wide_type(part, lanes);
                         })));
}

Value* broadcast(IRBuilderBase& build, Value* scalar, unsigned lanes) {
  if (!scalar->getType()->isStructTy()) return build.CreateVectorSplat(lanes, scalar);
  Value* wide = PoisonValue::get(wide_type(scalar->getType(), lanes));
  for (unsigned k = 0; k < scalar->getType()->getStructNumElements(); ++k)
    wide = build.CreateInsertValue(wide, broadcast(build, build.CreateExtractValue(scalar, k), lanes), k);
  return wide;
}

Constant* lane_steps(Type* type, unsigned lanes, std::int64_t step) {
  SmallVector<Constant*, 64> steps;
  for (std::uint64_t lane = 0; lane < lanes; ++lane)
    steps.push_back(ConstantInt::get(
        type, APInt(64, lane * static_cast<std::uint64_t>(step)).sextOrTrunc(type->getIntegerBitWidth())));
  return ConstantVector::get(steps);
}

Value* reverse_lanes(IRBuilderBase& build, Value* vector) {
  return build.CreateShuffleVector(vector,
                                   to_vector(reverse(seq<int>(static_cast<int>(lane_count(vector))))));
}

Value* any_lane(IRBuilderBase& build, Value* mask) {
  if (auto* constant = dyn_cast<Constant>(mask)) return build.getInt1(!constant->isNullValue());
  auto* any = cast<Function>(build.GetInsertBlock()
                                 ->getModule()
                                 ->getOrInsertFunction((any_function + Twine(lane_count(mask))).str(),
                                                       build.getInt1Ty(), mask->getType())
                                 .getCallee());
  any->setDoesNotAccessMemory();
  any->setDoesNotThrow();
  any->setWillReturn();
  return build.CreateCall(any, mask);
}

bool is_any_lane(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledFunction()->getName().starts_with(any_function);
}

Value* when_any_lane(IRBuilderBase& build, Value* mask, Value* usual, function_ref<Value*()> rare) {
  BasicBlock* before = build.GetInsertBlock();
  BasicBlock* taken = BasicBlock::Create(build.getContext(), "", before->getParent());
  BasicBlock* after = BasicBlock::Create(build.getContext(), "", before->getParent());
  build.CreateCondBr(any_lane(build, mask), taken, after,
                     MDBuilder(build.getContext()).createUnlikelyBranchWeights());
  build.SetInsertPoint(taken);
  Value* other = rare();
  build.CreateBr(after);
  build.SetInsertPoint(after);
  PHINode* result = build.CreatePHI(usual->getType(), 2);
  result->addIncoming(usual, before);
  result->addIncoming(other, taken);
  return result;
}

Value* blend(IRBuilderBase& build, Value* mask, Value* chosen, Value* otherwise) {
  if (!chosen->getType()->isStructTy()) return build.CreateSelect(mask, chosen, otherwise);
  Value* result = otherwise;
  for (unsigned k = 0; k < chosen->getType()->getStructNumElements(); ++k) {
    Value *first = build.CreateExtractValue(chosen, k), *second = build.CreateExtractValue(otherwise, k);
    result = build.CreateInsertValue(result, build.CreateSelect(mask, first, second), k);
  }
  return result;
}

Value* for_each_lane(IRBuilderBase& build, const Instruction& model, ArrayRef<Value*> operands, Value* mask) {
  SmallVector<Value*> arguments{mask};
  copy_if(operands, std::back_inserter(arguments),
          [](const Value* operand) { return !isa<Constant>(operand); });
  FunctionType* type = FunctionType::get(
      wide_type(model.getType(), lane_count(mask)),
      to_vector(map_range(arguments, [](Value* value) { return value->getType(); })), false);
  Module& module = *build.GetInsertBlock()->getModule();
  const std::string name = helper_name(model, operands, *type);
  Function* helper = module.getFunction(name);
  if (!helper) {
    helper = Function::Create(type, GlobalValue::InternalLinkage, name.empty() ? "lanes" : name, module);
    helper->setDoesNotThrow();
    helper->setWillReturn();
    if (!model.mayWriteToMemory()) helper->setOnlyReadsMemory();
    if (!model.mayReadOrWriteMemory()) helper->setDoesNotAccessMemory();
    define_lane_loop(*helper, model, operands);
  }
  return build.CreateCall(helper, arguments);
}

} // namespace ferry::compiler
