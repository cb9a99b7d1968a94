#include "compiler/simd/row_walks.hpp"

#include "compiler/passes/safepoints.hpp"
#include "compiler/simd/lower_vectors.hpp"
#include "compiler/simd/shapes.hpp"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace ferry::compiler {
namespace {

constexpr std::uint64_t kept_bytes = 256; ///< of a row that is read again; the rest is fetched each time
constexpr std::size_t max_walks = 12;

/// How many elements move at once.
unsigned block_length(const kernel& k, std::uint64_t size) {
  return std::min<unsigned>(16, k.target.vector_bits / 8 / size);
}

struct row_walk {
  Instruction* access;
  std::int64_t step; ///< 1 or -1
  BasicBlock* preheader;
  Value* last;              ///< the number of the loop's last iteration
  BasicBlock* before_outer; ///< set if each iteration of an outer loop reads the same row
};

class walk_finder {
public:
  walk_finder(kernel& k, Function& item, const prepared_item& prepared)
      : analyses_(k.passes.fresh_analyses()), item_(item), loops_(analyses_.getResult<LoopAnalysis>(item)),
        dominators_(analyses_.getResult<DominatorTreeAnalysis>(item)),
        evolution_(analyses_.getResult<ScalarEvolutionAnalysis>(item)), shapes_(item, prepared.units) {}

  SmallVector<row_walk> run() {
    SmallVector<row_walk> walks;
    SCEVExpander expander(evolution_, "last");
    for (Instruction* access : all_of_type(item_)) {
      const Loop* loop = loops_.getLoopFor(access->getParent());
      const std::int64_t step = loop && walks.size() < max_walks ? step_of(*access, *loop) : 0;
      const SCEV* last = step != 0 && is_alone(*access, *loop) ? last_iteration(*access, *loop) : nullptr;
      Instruction* before = last ? loop->getLoopPreheader()->getTerminator() : nullptr;
      if (!last || !expander.isSafeToExpandAt(last, before)) continue;
      walks.push_back(
          {access, step, before->getParent(), expander.expandCodeFor(last, nullptr, before),
           is_repeated(*access, *loop, last) ? loop->getParentLoop()->getLoopPreheader() : nullptr});
    }
    return walks;
  }

private:
  const SCEV* address(Instruction& access) { return evolution_.getSCEV(address_of(access)); }

  /// 1 or -1 if every iteration accesses the next element of a row that is the item's own, and else 0.
  std::int64_t step_of(Instruction& access, const Loop& loop) {
    if (!isa<LoadInst, StoreInst>(access) || access.isAtomic() || access.isVolatile() ||
        !dominators_.dominates(access.getParent(), loop.getLoopLatch()) ||
        shapes_.interleaved(*address_of(access)))
      return 0;
    const Type* type = getLoadStoreType(&access);
    const std::int64_t size = type->isPointerTy() ? 8 : type->getScalarSizeInBits() / 8;
    const value_shape across = shapes_.of(*address_of(access));
    const auto* walk = dyn_cast<SCEVAddRecExpr>(address(access));
    const auto* step = walk && walk->getLoop() == &loop
                           ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution_))
                           : nullptr;
    if (!step || !is_contained({1, 2, 4, 8}, size) || step->getAPInt().abs() != size ||
        (!across.varying && std::abs(across.stride / 2) <= size))
      return 0;
    return step->getAPInt().isNegative() ? -1 : 1;
  }

  /// The last iteration that makes the access, or null if that cannot be known before the loop. Reading ahead
  /// is safe up to there. Writing late also needs that the loop is left only at its end.
  const SCEV* last_iteration(const Instruction& access, const Loop& loop) {
    SmallVector<BasicBlock*> exiting;
    loop.getExitingBlocks(exiting);
    SmallVector<const SCEV*> limits;
    for (const BasicBlock* block : exiting) {
      if (isa<StoreInst>(access) && block != loop.getLoopLatch()) return nullptr;
      if (calls(*cast<BranchInst>(block->getTerminator())->getCondition(), safepoint_function)) continue;
      const SCEV* count = evolution_.getExitCount(&loop, block);
      if (isa<SCEVCouldNotCompute>(count) || count->getType()->getScalarSizeInBits() > 64) return nullptr;
      count = evolution_.getNoopOrZeroExtend(count, Type::getInt64Ty(item_.getContext()));
      const bool earlier = !dominators_.dominates(access.getParent(), block);
      limits.push_back(earlier ? evolution_.getMinusSCEV(count, evolution_.getOne(count->getType())) : count);
    }
    return limits.empty() ? nullptr : evolution_.getUMinExpr(limits);
  }

  bool may_conflict(Instruction& access, Instruction& other) {
    const ModRefInfo effect = analyses_.getResult<AAManager>(item_).getModRefInfo(
        &other, MemoryLocation::getBeforeOrAfter(address_of(access), access.getAAMetadata()));
    return isa<StoreInst>(access) ? isModOrRefSet(effect) : isModSet(effect);
  }

  /// Whether the loop touches the row in no other way, apart from reading an element and then replacing it.
  bool is_alone(Instruction& access, const Loop& loop) {
    for (BasicBlock* block : loop.blocks())
      for (Instruction& other : *block) {
        if (&other == &access || !may_conflict(access, other)) continue;
        Instruction *first = &access, *second = &other;
        if (isa<StoreInst>(first)) std::swap(first, second);
        if (!isa<LoadInst>(first) || !isa<StoreInst>(second) || address(*first) != address(*second) ||
            getLoadStoreType(first) != getLoadStoreType(second) || !dominators_.dominates(first, second))
          return false;
      }
    return true;
  }

  bool is_repeated(Instruction& access, const Loop& loop, const SCEV* last) {
    const Loop* outer = loop.getParentLoop();
    return outer && isa<LoadInst>(access) && evolution_.isLoopInvariant(last, outer) &&
           evolution_.isLoopInvariant(cast<SCEVAddRecExpr>(address(access))->getStart(), outer) &&
           all_of(outer->blocks(), [&](BasicBlock* block) {
             return none_of(*block, [&](Instruction& other) { return may_conflict(access, other); });
           });
  }

  FunctionAnalysisManager& analyses_;
  Function& item_;
  const LoopInfo& loops_;
  const DominatorTree& dominators_;
  ScalarEvolution& evolution_;
  const shapes shapes_;
};

void buffer_walk(kernel& k, const row_walk& walk, interleaving& units) {
  Instruction& access = *walk.access;
  Function& item = *access.getFunction();
  IRBuilder<> build(&item.front(), item.front().begin());
  const std::uint64_t size = item.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
  const std::uint64_t block = block_length(k, size), kept = walk.before_outer ? kept_bytes / size : 0;
  Type *number = build.getInt64Ty(), *element = build.getIntNTy(8 * size);
  AllocaInst* buffer = build.CreateAlloca(ArrayType::get(element, kept + block));
  units[buffer] = size;
  Value *counter = build.CreateAlloca(number), *first_fetch = build.CreateAlloca(number),
        *next_fetch = build.CreateAlloca(number);

  build.SetInsertPoint((walk.before_outer ? walk.before_outer : walk.preheader)->getTerminator());
  build.CreateStore(build.getInt64(0), first_fetch);
  build.SetInsertPoint(walk.preheader->getTerminator());
  build.CreateStore(build.getInt64(0), counter);
  build.CreateStore(build.CreateLoad(number, first_fetch), next_fetch);
  build.CreateStore(build.getInt64(kept), first_fetch);

  build.SetInsertPoint(&access);
  const auto least = [&](Value* a, Value* b) { return build.CreateBinaryIntrinsic(Intrinsic::umin, a, b); };
  Value *position = build.CreateLoad(number, counter), *in_block = build.CreateAnd(position, block - 1);
  build.CreateStore(build.CreateAdd(position, build.getInt64(1)), counter);
  Value* index = kept > 0 ? least(position, build.CreateOr(in_block, kept)) : in_block;
  Value* address = address_of(access);
  address_of(access).set(build.CreateGEP(element, buffer, index));
  access.dropUnknownNonDebugMetadata();

  const auto move_when = [&](Value* due, Instruction* before) {
    build.SetInsertPoint(SplitBlockAndInsertIfThen(due, before->getIterator(), false,
                                                   MDBuilder(k.context).createBranchWeights(1, 63)));
  };
  const auto move = [&](const char* name, Value* at, Value* start, Value* count_less_one) {
    Type* word = build.getInt32Ty();
    build.CreateCall(k.module->getOrInsertFunction(name, build.getVoidTy(), build.getPtrTy(),
                                                   build.getPtrTy(), word, word, word),
                     {build.CreateGEP(element, buffer, at), start,
                      build.CreateAdd(build.CreateTrunc(count_less_one, word), build.getInt32(1)),
                      build.getInt32(size), ConstantInt::getSigned(word, walk.step)});
  };
  if (isa<LoadInst>(access)) {
    move_when(build.CreateICmpEQ(position, build.CreateLoad(number, next_fetch)), &access);
    build.CreateStore(build.CreateAdd(position, build.getInt64(block)), next_fetch);
    move(fetch_row_function, index, address,
         least(build.CreateSub(walk.last, position), build.getInt64(block - 1)));
  } else {
    move_when(build.CreateOr(build.CreateICmpEQ(in_block, build.getInt64(block - 1)),
                             build.CreateICmpEQ(position, walk.last)),
              access.getNextNode());
    move(flush_row_function, build.getInt64(0),
         build.CreateGEP(element, address, build.CreateMul(in_block, build.getInt64(-walk.step))), in_block);
  }
}

/// Rows of equal length become columns by rounds of interleaving, each of which turns the index by one bit.
void transpose(IRBuilderBase& build, SmallVectorImpl<Value*>& vectors, unsigned rows) {
  const unsigned length = cast<FixedVectorType>(vectors[0]->getType())->getNumElements(),
                 half = vectors.size() / 2;
  const SmallVector<int, 16> both = createInterleaveMask(length, 2);
  for (; rows > 1; rows /= 2) {
    const SmallVector<Value*, 32> before(vectors.begin(), vectors.end());
    for (unsigned k = 0; k < vectors.size(); ++k)
      vectors[k] = build.CreateShuffleVector(before[k / 2], before[k / 2 + half],
                                             ArrayRef(both).slice(k % 2 * length, length));
  }
}

/// The parameters are the buffer, and each lane's address and count.
void define_row_move(kernel& k, Function& helper, bool fetches, std::uint64_t size, bool backwards) {
  IRBuilder<> build(BasicBlock::Create(k.context, "", &helper));
  const unsigned lanes = cast<FixedVectorType>(helper.getArg(1)->getType())->getNumElements(),
                 length = block_length(k, size);
  Type* element = size == 4   ? build.getFloatTy()
                  : size == 8 ? build.getDoubleTy()
                              : build.getIntNTy(8 * size);
  Type* row = wide_type(element, length);
  const auto in_order = [&](Value* vector) { return backwards ? reverse_lanes(build, vector) : vector; };
  const auto in_buffer = [&](unsigned position) {
    return build.CreateConstGEP1_64(row, helper.getArg(0), position);
  };
  const auto place = [&](std::uint64_t lane) {
    Value* start = build.CreateExtractElement(helper.getArg(1), lane);
    Value* count = broadcast(build, build.CreateExtractElement(helper.getArg(2), lane), length);
    return std::pair(backwards ? build.CreateConstGEP1_64(element, start, 1 - std::uint64_t(length)) : start,
                     build.CreateICmpSLT(in_order(lane_steps(build.getInt32Ty(), length, 1)), count));
  };

  SmallVector<Value*, 32> vectors(lanes);
  if (fetches) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const auto [address, mask] = place(lane);
      vectors[lane] = in_order(build.CreateMaskedLoad(row, address, Align(1), mask));
    }
    transpose(build, vectors, lanes);
    // A lane that fetches nothing may be keeping its row.
    Value* fetched = build.CreateIsNotNull(helper.getArg(2));
    for (unsigned position = 0; position < lanes; ++position) {
      const auto owners = to_vector(
          map_range(seq(length), [&](unsigned at) -> int { return (position * length + at) % lanes; }));
      Value* before = build.CreateAlignedLoad(row, in_buffer(position), Align(1));
      build.CreateAlignedStore(
          build.CreateSelect(build.CreateShuffleVector(fetched, owners), vectors[position], before),
          in_buffer(position), Align(1));
    }
  } else {
    for (unsigned position = 0; position < lanes; ++position)
      vectors[position] = build.CreateAlignedLoad(row, in_buffer(position), Align(1));
    transpose(build, vectors, length);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const auto [address, mask] = place(lane);
      build.CreateMaskedStore(in_order(vectors[lane]), address, Align(1), mask);
    }
  }
  build.CreateRetVoid();
  lower_vectors(k, helper, false);
}

} // namespace

void buffer_row_walks(kernel& k, Function& item, prepared_item& prepared) {
  const SmallVector<row_walk> walks = walk_finder(k, item, prepared).run();
  if (walks.empty()) return;
  k.passes.fresh_analyses();
  for (const row_walk& walk : walks) {
    k.note("each item's row is moved in transposed blocks", k.where(*walk.access));
    buffer_walk(k, walk, prepared.units);
  }
  k.passes.run(item, "mem2reg,loop-simplify,lcssa");
}

void emit_row_move(kernel& k, IRBuilderBase& build, const CallInst& move, Value* buffer, Value* addresses,
                   Value* counts, Value* mask) {
  const auto constant = [&](unsigned position) {
    return cast<ConstantInt>(move.getArgOperand(position))->getSExtValue();
  };
  const std::string name = (move.getCalledFunction()->getName() + "." + Twine(constant(3) * constant(4)) +
                            "." + Twine(cast<FixedVectorType>(mask->getType())->getNumElements()))
                               .str();
  auto* helper = cast<Function>(k.module
                                    ->getOrInsertFunction(name, build.getVoidTy(), buffer->getType(),
                                                          addresses->getType(), counts->getType())
                                    .getCallee());
  helper->setDoesNotThrow();
  helper->setWillReturn();
  if (helper->isDeclaration())
    define_row_move(k, *helper, calls(move, fetch_row_function), constant(3), constant(4) < 0);
  build.CreateCall(helper, {buffer, addresses,
                            build.CreateSelect(mask, counts, Constant::getNullValue(counts->getType()))});
}

} // namespace ferry::compiler
