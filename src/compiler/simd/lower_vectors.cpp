#include "compiler/simd/lower_vectors.hpp"

#include "compiler/simd/lanes.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace ferry::compiler {
namespace {

struct masked_access {
  explicit masked_access(IntrinsicInst& intrinsic) : call(intrinsic) {
    const Intrinsic::ID id = call.getIntrinsicID();
    is_store = id == Intrinsic::masked_store || id == Intrinsic::masked_scatter;
    consecutive = id == Intrinsic::masked_store || id == Intrinsic::masked_load;
    address = call.getArgOperand(is_store ? 1 : 0);
    mask = call.getArgOperand(is_store ? 2 : 1);
    type = cast<FixedVectorType>(is_store ? call.getArgOperand(0)->getType() : call.getType());
    alignment = call.getParamAlign(is_store ? 1 : 0).valueOrOne();
  }

  /// The same access with all lanes on.
  Value* emit_full(IRBuilder<>& build) const {
    if (!consecutive) {
      Instruction* copy = build.Insert(call.clone());
      copy->setOperand(is_store ? 2 : 1, Constant::getAllOnesValue(mask->getType()));
      return copy;
    }
    return is_store ? static_cast<Value*>(build.CreateAlignedStore(call.getArgOperand(0), address, alignment))
                    : build.CreateAlignedLoad(type, address, alignment);
  }

  /// Whether the access can be done for all lanes. A load also can if it stays in the page of a lane that is
  /// on.
  Value* can_be_full(IRBuilder<>& build) const {
    if (is_store || !consecutive) return build.CreateAndReduce(mask);
    constexpr std::uint64_t page = 4096;
    const std::uint64_t bytes = call.getDataLayout().getTypeStoreSize(type);
    Value* in_page = build.CreateAnd(build.CreatePtrToInt(address, build.getInt64Ty()), page - 1);
    return build.CreateLogicalAnd(build.CreateOrReduce(mask),
                                  build.CreateICmpULE(in_page, build.getInt64(page - bytes)));
  }

  /// A loop out of line, where LLVM would emit a branch for each lane.
  Value* emit_partial(IRBuilder<>& build) const {
    Value* addresses = address;
    if (consecutive)
      addresses = build.CreateGEP(type->getElementType(), address,
                                  lane_steps(build.getInt64Ty(), type->getNumElements(), 1));
    Value* nowhere = PoisonValue::get(build.getPtrTy());
    Type* element = type->getElementType();
    const Align each = commonAlignment(alignment, call.getDataLayout().getTypeStoreSize(element));
    const unique_value model(
        is_store ? static_cast<Value*>(new StoreInst(PoisonValue::get(element), nowhere, false, each))
                 : new LoadInst(element, nowhere, "", false, each));
    if (is_store)
      return for_each_lane(build, cast<Instruction>(*model), {call.getArgOperand(0), addresses}, mask);
    return build.CreateSelect(mask, for_each_lane(build, cast<Instruction>(*model), addresses, mask),
                              call.getArgOperand(2));
  }

  IntrinsicInst& call;
  bool is_store, consecutive;
  Value *address, *mask;
  FixedVectorType* type;
  Align alignment;
};

void lower_masked(kernel& k, const masked_access& access) {
  const std::int64_t size = access.call.getDataLayout().getTypeStoreSize(access.type->getElementType());
  IRBuilder<> build(&access.call);
  if (is_full(access.mask)) {
    if (access.consecutive) replace_and_erase(access.call, access.emit_full(build));
    return;
  }
  if (access.consecutive ? k.target.masks_well(size, access.is_store) : k.target.gathers_well(size)) return;

  Instruction *full = nullptr, *partial = nullptr;
  SplitBlockAndInsertIfThenElse(access.can_be_full(build), access.call.getIterator(), &full, &partial,
                                MDBuilder(k.context).createBranchWeights(8, 1));
  build.SetInsertPoint(full);
  Value* whole = access.emit_full(build);
  // LLVM must conclude nothing from a read that may pass the end of its object.
  if (auto* load = dyn_cast<LoadInst>(whole)) {
    load->setVolatile(true);
    whole = build.CreateSelect(access.mask, load, access.call.getArgOperand(2));
  }
  build.SetInsertPoint(partial);
  Value* some = access.consecutive && k.target.can_mask(size) ? build.Insert(access.call.clone())
                                                              : access.emit_partial(build);
  build.SetInsertPoint(&access.call);
  PHINode* result = access.is_store ? nullptr : build.CreatePHI(access.type, 2);
  if (result) {
    result->addIncoming(whole, full->getParent());
    result->addIncoming(some, partial->getParent());
  }
  replace_and_erase(access.call, result);
}

void stream_if_aligned(ArrayRef<StoreInst*> stores, unsigned bytes) {
  IRBuilder<> build(stores.front());
  Value* bits = build.getInt64(0);
  for (StoreInst* store : stores)
    bits = build.CreateOr(build.CreatePtrToInt(store->getPointerOperand(), build.getInt64Ty()), bits);
  Instruction *aligned = nullptr, *other = nullptr;
  SplitBlockAndInsertIfThenElse(build.CreateIsNull(build.CreateAnd(bits, bytes - 1)),
                                stores.front()->getIterator(), &aligned, &other,
                                MDBuilder(build.getContext()).createLikelyBranchWeights());
  build.SetInsertPoint(aligned);
  for (StoreInst* store : stores) {
    build.CreateAlignedStore(store->getValueOperand(), store->getPointerOperand(), Align(bytes))
        ->setMetadata(LLVMContext::MD_nontemporal,
                      MDNode::get(build.getContext(), ConstantAsMetadata::get(build.getInt32(1))));
    store->moveBefore(other->getIterator());
  }
}

/// Streaming needs an aligned address. It pays only when stores fill whole cache lines, one after another.
bool stream_stores(kernel& k, Function& wide) {
  const LoopInfo& loops = k.passes.fresh_analyses().getResult<LoopAnalysis>(wide);
  SmallVector<StoreInst*, 32> stores = all_of_type<StoreInst>(wide);
  erase_if(stores, [&](const StoreInst* store) {
    const auto* array = dyn_cast<Argument>(getUnderlyingObject(store->getPointerOperand(), 0));
    return !array || !array->hasAttribute(stream_attribute) || loops.getLoopFor(store->getParent()) ||
           wide.getDataLayout().getTypeSizeInBits(store->getValueOperand()->getType()) < k.target.vector_bits;
  });
  k.passes.fresh_analyses();
  // One branch for each run of stores. Each further one would let LLVM part the vectors of a step.
  for (ArrayRef<StoreInst*> rest = stores; !rest.empty();) {
    std::size_t length = 1;
    while (length < rest.size() && rest[length - 1]->getNextNode() == rest[length]) ++length;
    stream_if_aligned(rest.take_front(length), k.target.vector_bits / 8);
    rest = rest.drop_front(length);
  }
  return !stores.empty();
}

} // namespace

bool lower_vectors(kernel& k, Function& wide, bool may_stream) {
  for (CallInst* call : all_of_type<CallInst>(wide)) {
    if (is_any_lane(*call))
      replace_and_erase(*call, IRBuilder<>(call).CreateOrReduce(call->getArgOperand(0)));
    else if (is_contained({Intrinsic::masked_load, Intrinsic::masked_store, Intrinsic::masked_gather,
                           Intrinsic::masked_scatter},
                          call->getIntrinsicID()))
      lower_masked(k, masked_access(*cast<IntrinsicInst>(call)));
  }
  return may_stream && stream_stores(k, wide);
}

} // namespace ferry::compiler
