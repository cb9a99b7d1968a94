#include "compiler/passes/suspend.hpp"

#include "common/cpu_abi.hpp"
#include "compiler/passes/frames.hpp"
#include "compiler/passes/private_memory.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <map>

namespace ferry::compiler {
namespace {

CallInst* leave(IRBuilderBase& build) {
  auto* callee = cast<Function>(build.GetInsertBlock()
                                    ->getModule()
                                    ->getOrInsertFunction(leave_function, build.getVoidTy())
                                    .getCallee());
  callee->setDoesNotReturn();
  callee->setDoesNotThrow();
  callee->addFnAttr(Attribute::Cold);
  return build.CreateCall(callee);
}

/// Puts an empty block on the edge, or on all edges, from `from` to `to`.
BasicBlock* split_edges(BasicBlock& from, BasicBlock& to) {
  BasicBlock* between = BasicBlock::Create(from.getContext(), "suspend", from.getParent());
  BranchInst::Create(&to, between);
  from.getTerminator()->replaceSuccessorWith(&to, between);
  for (PHINode& phi : to.phis()) {
    Value* incoming = phi.getIncomingValueForBlock(&from);
    phi.removeIncomingValueIf([&](unsigned k) { return phi.getIncomingBlock(k) == &from; }, false);
    phi.addIncoming(incoming, between);
  }
  return between;
}

class splitter {
public:
  splitter(kernel& k, ArrayRef<suspend_point> points)
      : k_(k), item_(*k.item), layout_(item_.getDataLayout()) {
    for (const suspend_point& point : points)
      stubs_[split_edges(*point.from, *point.to)].number = point.resume_number;
    k.result.frame_size = std::max(k.result.frame_size, resume_number_size);
  }

  Function* run(StringRef name) {
    for (auto& [block, live] : live_values(item_, block_set(from_range, make_first_range(stubs_)),
                                           static_cast<unsigned>(parameter::closure)))
      stubs_[const_cast<BasicBlock*>(block)].live = std::move(live);
    start_continuation(name);
    cut_item();
    place_private_memory();

    for (auto& [block, point] : stubs_)
      if (point.leave) save_and_restore(point);
    repair_continuation();
    for (const auto& [variable, offset] : pinned_) {
      pin_in_frame(k_, *cast<AllocaInst>(copies_[variable]), offset);
      pin_in_frame(k_, *variable, offset);
    }
    return continuation_;
  }

private:
  struct stub {
    std::int32_t number = 0;
    SmallVector<Value*> live;
    BasicBlock* copy = nullptr;
    WeakVH leave; ///< null if the stub can be reached only through another
  };

  /// A copy of the whole item, behind a switch on the resume number.
  void start_continuation(StringRef name) {
    IRBuilder<> build(k_.context);
    continuation_ =
        Function::Create(FunctionType::get(build.getVoidTy(), {build.getPtrTy(), build.getInt64Ty()}, false),
                         GlobalValue::ExternalLinkage, name, *k_.module);
    BasicBlock* entry = BasicBlock::Create(k_.context, "", continuation_);
    BasicBlock* never = BasicBlock::Create(k_.context, "", continuation_);
    build.SetInsertPoint(never);
    ValueToValueMapTy values;
    for (Argument& parameter : item_.args())
      values[&parameter] = parameter.getArgNo() < continuation_->arg_size()
                               ? static_cast<Value*>(continuation_->getArg(parameter.getArgNo()))
                               : build.CreateFreeze(PoisonValue::get(parameter.getType()));
    build.CreateUnreachable();
    copy_blocks(item_, *continuation_, values);
    for (const auto& pair : values) copies_[pair.first] = pair.second;
    for (auto& [block, point] : stubs_) point.copy = cast<BasicBlock>(copies_[block]);

    for (AllocaInst* variable : all_of_type<AllocaInst>(item_))
      if (variable->isStaticAlloca()) cast<AllocaInst>(copies_[variable])->moveBefore(*entry, entry->end());
    build.SetInsertPoint(entry);
    Value* field = frame_field(k_, build, 0, resume_number_size);
    Value* number = build.CreateLoad(build.getInt32Ty(), field);
    build.CreateStore(build.getInt32(0), field);
    dispatch_ = build.CreateSwitch(number, never);
  }

  /// Ends each stub, and deletes what the item can then no longer reach.
  void cut_item() {
    IRBuilder<> build(k_.context);
    for (auto& [block, point] : stubs_) {
      block->getSingleSuccessor()->removePredecessor(block, /*KeepOneInputPHIs=*/true);
      block->getTerminator()->eraseFromParent();
      build.SetInsertPoint(block);
      point.leave = leave(build);
      build.CreateUnreachable();
    }
    remove_unwind_points(item_);
  }

  void place_private_memory() {
    for (AllocaInst* variable : all_of_type<AllocaInst>(item_)) {
      private_memory memory(*variable);
      if (memory.movable()) {
        movable_.push_back(std::move(memory));
      } else {
        pinned_.emplace_back(variable, add_field(k_, *variable));
      }
    }
  }

  void save_and_restore(const stub& point) {
    IRBuilder<> save(cast<Instruction>(point.leave));
    IRBuilder<> restore(BasicBlock::Create(k_.context, "resume", continuation_));
    dispatch_->addCase(restore.getInt32(point.number), restore.GetInsertBlock());

    // Points share fields, but only of one size: a wider column would cover other items' values in a narrower
    // one.
    std::map<std::uint64_t, unsigned> taken;
    const auto next_field = [&](std::uint64_t size) {
      const auto [field, added] = fields_.try_emplace({size, taken[size]++});
      if (added) field->second = add_field(k_, size, commonAlignment(Align(8), size));
      return field->second;
    };
    const auto carry = [&](Value* value) -> Value* {
      if (isa<Constant>(value)) return value;
      Type* type = value->getType()->isIntegerTy(1) ? save.getInt8Ty() : value->getType();
      const std::uint64_t size = layout_.getTypeAllocSize(type), offset = next_field(size);
      const Align alignment = commonAlignment(Align(8), size);
      save.CreateAlignedStore(save.CreateZExtOrBitCast(value, type), frame_field(k_, save, offset, size),
                              alignment);
      Value* loaded = restore.CreateAlignedLoad(type, frame_field(k_, restore, offset, size), alignment);

      return restore.CreateTruncOrBitCast(loaded, value->getType());
    };

    SmallSetVector<private_memory*, 4> reached;
    for (Value* value : point.live) {
      auto* memory =
          find_if(movable_, [&](const private_memory& candidate) { return candidate.contains(value); });
      if (memory != movable_.end()) reached.insert(memory);
      if (isa<AllocaInst>(value)) continue;
      restored_[copies_[value]].emplace_back(
          restore.GetInsertBlock(),
          memory == movable_.end()
              ? carry(value)
              : restore.CreatePtrAdd(copies_[&memory->variable], carry(memory->offset_of(value))));
    }
    for (private_memory* memory : reached) {
      if (memory->accesses().empty()) continue; // only the host part uses it
      const std::uint64_t stride = private_size(memory->variable), offset = next_field(stride);
      const Align alignment = std::min(memory->variable.getAlign(), Align(8));
      save.CreateMemCpy(frame_field(k_, save, offset, stride), alignment, &memory->variable, alignment,
                        memory->size);
      restore.CreateMemCpy(copies_[&memory->variable], alignment, frame_field(k_, restore, offset, stride),
                           alignment, memory->size);
    }

    save.CreateStore(save.getInt32(point.number), frame_field(k_, save, 0, resume_number_size));
    save.CreateStore(save.getInt32(1), argument(item_, parameter::frames));
    restore.CreateBr(point.copy);
  }

  /// Each live value now has a definition in every resume block, beside its own.
  void repair_continuation() {
    for (const auto& [value, definitions] : restored_)
      add_definitions(*cast<Instruction>(value), definitions);
    EliminateUnreachableBlocks(*continuation_);
  }

  kernel& k_;
  Function& item_;
  const DataLayout& layout_;
  Function* continuation_ = nullptr;
  SwitchInst* dispatch_ = nullptr;
  MapVector<BasicBlock*, stub> stubs_;
  DenseMap<const Value*, Value*> copies_;
  SmallVector<private_memory, 0> movable_;
  SmallVector<std::pair<AllocaInst*, std::uint64_t>> pinned_;
  std::map<std::pair<std::uint64_t, unsigned>, std::uint64_t> fields_; ///< by size and turn
  MapVector<Value*, SmallVector<definition>> restored_;
};

} // namespace

Function* suspend_at(kernel& k, ArrayRef<suspend_point> points, StringRef name) {
  return splitter(k, points).run(name);
}

void give_up(const kernel& k, Instruction& end, std::int32_t resume_number) {
  IRBuilder<> build(&end);
  if (resume_number != 0)
    build.CreateStore(build.getInt32(resume_number), frame_field(k, build, 0, resume_number_size));
  leave(build);
}

void give_up_at(const kernel& k, const suspend_point& point) {
  BasicBlock* stub = split_edges(*point.from, *point.to);
  point.to->removePredecessor(stub, /*KeepOneInputPHIs=*/true);
  stub->getTerminator()->eraseFromParent();
  give_up(k, *new UnreachableInst(stub->getContext(), stub), point.resume_number);
}

void remove_unwind_points(Function& item) {
  for (CallBase* call : all_of_type<CallBase>(item))
    if (is_unwind_point(*call)) erase_call(*call);
  EliminateUnreachableBlocks(item, nullptr, /*KeepOneInputPHIs=*/true);
}

void return_on_leave(Function& function) {
  for (CallBase* call : calls_of(*function.getParent(), leave_function)) {
    if (call->getFunction() != &function) continue;
    call->getParent()->getTerminator()->eraseFromParent();
    ReturnInst::Create(function.getContext(), call->getParent());
    call->eraseFromParent();
  }
  function.removeFnAttr(Attribute::NoReturn);
}

} // namespace ferry::compiler
