#include "compiler/simd/prefetch.hpp"

#include "compiler/simd/linear_address.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace ferry::compiler {
namespace {

constexpr std::int64_t distance = 4096, cache_line = 64;
constexpr std::size_t max_streams = 12;

/// With fewer vector instructions than this for each stream, prefetching only gets in the way.
constexpr std::size_t min_work_per_stream = 3;

} // namespace

void prefetch_streams(Function& step, bool of_group) {
  SmallVector<std::pair<LoadInst*, linear_address>> streams;
  for (LoadInst* load : all_of_type<LoadInst>(step)) {
    const Value* object = getUnderlyingObject(load->getPointerOperand(), 0);
    if (!load->getType()->isVectorTy() || isa<AllocaInst>(object) ||
        (of_group &&
         (object == argument(step, parameter::in) || object == argument(step, parameter::frames))))
      continue;
    const linear_address own(*load);
    if (none_of(streams, [&](const auto& other) {
          const std::optional<std::int64_t> apart = own.distance_from(other.second);
          return apart && *apart > -cache_line && *apart < cache_line;
        }))
      streams.emplace_back(load, own);
  }
  const std::size_t work = count_if(instructions(step), [](const Instruction& instruction) {
    return instruction.getType()->isVectorTy() && !isa<InsertElementInst, ShuffleVectorInst>(instruction);
  });
  if (streams.size() > max_streams || (!of_group && work < min_work_per_stream * streams.size())) return;

  for (const auto& [load, address] : streams) {
    IRBuilder<> build(load);
    const auto bytes = static_cast<std::int64_t>(step.getDataLayout().getTypeStoreSize(load->getType()));
    for (std::int64_t offset = 0; offset < bytes; offset += cache_line)
      build.CreateIntrinsic(Intrinsic::prefetch, build.getPtrTy(),
                            {build.CreatePtrAdd(load->getPointerOperand(), build.getInt64(distance + offset)),
                             /*write=*/build.getInt32(0), /*locality=*/build.getInt32(2),
                             /*data=*/build.getInt32(1)});
  }
}

} // namespace ferry::compiler
