#include "compiler/groups/serial_groups.hpp"

#include "compiler/gpu/inputs.hpp"
#include "compiler/gpu/portable_ir.hpp"
#include "compiler/groups/stretches.hpp"
#include "compiler/passes/private_memory.hpp"

#include <llvm/Transforms/Utils/Local.h>

namespace ferry::compiler {
namespace {

Value* threads_of_group(const kernel& k, IRBuilderBase& build) {
  Value* product = build.getInt32(1);
  for (const auto [axis, fixed] : enumerate(k.request.facts.group_size))
    product =
        build.CreateMul(product, fixed > 0 ? build.getInt32(fixed)
                                           : build.CreateTrunc(read_word(build, detail::size_z_word + axis),
                                                               product->getType()));
  return product;
}

} // namespace

void serialize_group(kernel& k, Function& entry) {
  for (const auto [position, barrier] : enumerate(calls_of(*k.module, primitive::barrier))) {
    IRBuilder<> build(barrier);
    call_meeting(build, position + 1, {});
    barrier->eraseFromParent();
  }
  k.module->getFunction(primitive::thread)->setSpeculatable();
  const SmallVector<stretch> stretches = find_stretches(entry);
  keep_across_points(k, stretches, nullptr);

  IRBuilder<> build(entry.front().getTerminator());
  Value* threads = threads_of_group(k, build);
  const std::uint64_t most =
      isa<ConstantInt>(threads) ? cast<ConstantInt>(threads)->getZExtValue() : detail::max_group_size;
  // It is 0, but PoCL 7 puts barriers of its own in loops that it knows to be uniform, and then repeats
  // atomics.
  Value* first = build.CreateCall(k.module->getFunction(primitive::thread));
  MapVector<AllocaInst*, AllocaInst*> columns;
  for (AllocaInst* variable : all_of_type<AllocaInst>(entry)) {
    columns[variable] =
        IRBuilder<>(variable).CreateAlloca(ArrayType::get(build.getInt8Ty(), private_size(*variable) * most));
    columns[variable]->setAlignment(variable->getAlign());
  }
  const auto new_block = [&] { return BasicBlock::Create(k.context, "", &entry); };
  SmallVector<BasicBlock*> heads(stretches.size());
  std::ranges::generate(heads, new_block);
  BasicBlock* done = new_block();
  ReturnInst::Create(k.context, done);

  for (const stretch& one : stretches) {
    BasicBlock *turn = new_block(), *latch = new_block(), *after = new_block();
    BranchInst::Create(turn, heads[one.point]);
    build.SetInsertPoint(turn);
    PHINode* thread = build.CreatePHI(build.getInt32Ty(), 2);
    ValueToValueMapTy values;
    for (const auto& [variable, column] : columns)
      values[variable] =
          build.CreatePtrAdd(column, build.CreateMul(build.CreateZExt(thread, build.getInt64Ty()),
                                                     build.getInt64(private_size(*variable))));
    const stretch_copy copy = copy_stretch(one, entry, values);
    build.CreateBr(copy.blocks.front());
    for (BasicBlock* block : copy.blocks)
      for (Instruction& call : make_early_inc_range(*block))
        if (calls(call, primitive::thread)) replace_and_erase(call, thread);

    build.SetInsertPoint(latch);
    PHINode* next = build.CreatePHI(build.getInt32Ty(), copy.ends.size());
    Value* following = build.CreateAdd(thread, build.getInt32(1), "", true, true);
    build.CreateCondBr(build.CreateICmpULT(following, threads), turn, after);
    thread->addIncoming(first, heads[one.point]);
    thread->addIncoming(following, latch);
    SwitchInst* choice = SwitchInst::Create(next, done, copy.ends.size(), after);
    for (const auto& [block, point] : copy.ends) {
      BranchInst::Create(latch, block);
      next->addIncoming(build.getInt32(point), block);
      if (point != 0) choice->addCase(build.getInt32(point), heads[point]);
    }
  }
  entry.front().getTerminator()->setSuccessor(0, heads.front());
  removeUnreachableBlocks(entry);
  k.result.gpu.group_size = 1;
}

} // namespace ferry::compiler
