#include "compiler/opencl/legalize.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace ferry::compiler::opencl {
namespace {

constexpr unsigned largest_unit = 16, most_unrolled_units = 16;

Type* unit_type(IRBuilderBase& build, std::uint64_t bytes) {
  if (bytes == largest_unit) return FixedVectorType::get(build.getInt32Ty(), largest_unit / 4);
  return build.getIntNTy(bytes * 8);
}

std::uint64_t aligned_unit(const MemIntrinsic& move) {
  Align alignment = move.getDestAlign().valueOrOne();
  if (const auto* transfer = dyn_cast<MemTransferInst>(&move))
    alignment = std::min(alignment, transfer->getSourceAlign().valueOrOne());
  return std::min<std::uint64_t>(alignment.value(), largest_unit);
}

Value* read_unit(IRBuilderBase& build, MemIntrinsic& move, Value* offset, std::uint64_t bytes) {
  Type* type = unit_type(build, bytes);
  if (auto* transfer = dyn_cast<MemTransferInst>(&move))
    return build.CreateAlignedLoad(type, build.CreateInBoundsPtrAdd(transfer->getRawSource(), offset),
                                   Align(bytes), move.isVolatile());
  Type* word = type->getScalarType();
  Value* repeated =
      build.CreateMul(build.CreateZExt(cast<MemSetInst>(move).getValue(), word),
                      ConstantInt::get(word, APInt::getSplat(word->getIntegerBitWidth(), APInt(8, 1))));
  return type == word ? repeated : build.CreateVectorSplat(largest_unit / 4, repeated);
}

void write_unit(IRBuilderBase& build, MemIntrinsic& move, Value* offset, std::uint64_t bytes, Value* value) {
  build.CreateAlignedStore(value, build.CreateInBoundsPtrAdd(move.getRawDest(), offset), Align(bytes),
                           move.isVolatile());
}

/// Reads everything first, which serves for overlapping ranges too.
void unroll(MemIntrinsic& move, std::uint64_t size) {
  IRBuilder<> build(&move);
  SmallVector<std::tuple<Value*, std::uint64_t, Value*>> units;
  for (std::uint64_t done = 0; done < size;) {
    const std::uint64_t bytes = std::min(aligned_unit(move), bit_floor(size - done));
    Value* offset = build.getInt64(done);
    units.emplace_back(offset, bytes, read_unit(build, move, offset, bytes));
    done += bytes;
  }
  for (const auto& [offset, bytes, value] : units) write_unit(build, move, offset, bytes, value);
}

void make_loop(MemIntrinsic& move) {
  IRBuilder<> build(&move);
  const unsigned zeros = computeKnownBits(move.getLength(), move.getDataLayout()).countMinTrailingZeros();
  const std::uint64_t bytes = std::min(aligned_unit(move), std::uint64_t{1} << std::min(zeros, 8U));
  Value* count = build.CreateLShr(build.CreateZExt(move.getLength(), build.getInt64Ty()), Log2_64(bytes));

  Value* goes_down = nullptr;
  if (auto* shift = dyn_cast<MemMoveInst>(&move);
      shift && shift->getSourceAddressSpace() == move.getDestAddressSpace())
    goes_down = build.CreateICmpUGT(move.getRawDest(), shift->getRawSource());

  Instruction* unless_empty =
      SplitBlockAndInsertIfThen(build.CreateIsNotNull(count), move.getIterator(), false);
  auto [body, index] = SplitBlockAndInsertSimpleForLoop(count, unless_empty->getIterator());
  build.SetInsertPoint(body);
  if (goes_down) index = build.CreateSelect(goes_down, build.CreateAdd(count, build.CreateNot(index)), index);
  Value* offset = build.CreateMul(index, build.getInt64(bytes));
  write_unit(build, move, offset, bytes, read_unit(build, move, offset, bytes));
}

} // namespace

void expand_block_moves(Function& function) {
  for (MemIntrinsic* move : all_of_type<MemIntrinsic>(function)) {
    const auto* size = dyn_cast<ConstantInt>(move->getLength());
    if (size && size->getZExtValue() <= most_unrolled_units * aligned_unit(*move))
      unroll(*move, size->getZExtValue());
    else
      make_loop(*move);
    move->eraseFromParent();
  }
}

} // namespace ferry::compiler::opencl
