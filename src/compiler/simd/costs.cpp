#include "compiler/simd/costs.hpp"

#include "common/cpu_abi.hpp"
#include "compiler/ir_tools.hpp"
#include "compiler/passes/private_memory.hpp"
#include "compiler/simd/wide_atomics.hpp"

#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include <map>

namespace ferry::compiler {
namespace {

constexpr double guessed_trips = 16;
constexpr double idle_lanes_factor = 3;               ///< in a loop that lanes leave at different times
constexpr std::uint64_t max_private_bytes = 16 << 10; ///< per item; the stack holds it for every lane
constexpr unsigned max_jammed_size = 900;             ///< instructions

/// How often each block runs for one item. Blocks by which it suspends count as never.
class frequencies {
public:
  frequencies(kernel& k, Function& item)
      : analyses_(k.passes.fresh_analyses()), loops(analyses_.getResult<LoopAnalysis>(item)),
        evolution(analyses_.getResult<ScalarEvolutionAnalysis>(item)) {}

  double of(const BasicBlock& block) const {
    double times = is_dead_end(block) ? 0 : 1;
    for (const Loop* loop = loops.getLoopFor(&block); loop; loop = loop->getParentLoop()) {
      const unsigned most = evolution.getSmallConstantMaxTripCount(loop);
      times *= most > 0 && most <= (1 << 16) ? most : guessed_trips;
    }
    return times;
  }

private:
  FunctionAnalysisManager& analyses_;

public:
  LoopInfo& loops;
  ScalarEvolution& evolution;
};

/// For one scalar or one full vector.
double cycles_of(const Instruction& instruction) {
  if (isa<PHINode, GetElementPtrInst, BitCastInst, FreezeInst, ReturnInst>(instruction)) return 0;
  if (instruction.isAtomic()) return 20;
  if (instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv) return 5;
  if (const auto* call = dyn_cast<CallBase>(&instruction)) {
    if (call->getIntrinsicID() == Intrinsic::sqrt) return 6;
    if (!isa<IntrinsicInst>(call) || isa<MemIntrinsic>(call)) return 10;
  }
  return isa<LoadInst, StoreInst>(instruction) ? 1 : 0.4;
}

/// The width of the values that an instruction works on, or 0 for masks and addresses.
unsigned bits_of(const Instruction& instruction) {
  const Type* type =
      isa<StoreInst, CmpInst>(instruction) ? instruction.getOperand(0)->getType() : instruction.getType();
  const unsigned bits = isa<CastInst, PHINode>(instruction) ? 0 : type->getScalarSizeInBits();
  return bits < 8 ? 0 : std::min<unsigned>(64, PowerOf2Ceil(bits));
}

class estimator {
public:
  estimator(kernel& k, const analyzed_item& scalar)
      : k_(k), scalar_(scalar), shapes_(scalar.values), often_(k, scalar.item) {}

  std::string objection() const {
    if (private_total() > max_private_bytes)
      return "its private arrays take " + std::to_string(private_total()) + " bytes per item";
    if (const Loop* inner = better_inner_loop())
      return "the loop at " + k_.where(*inner->getLoopLatch()->getTerminator()) +
             " walks memory in order, so that loop is vectorized instead";
    return {};
  }

  vector_layout run() const {
    vector_layout layout;
    layout.has_loops = any_of(scalar_.item, [&](const BasicBlock& block) { return often_.of(block) > 1; });
    layout.lanes =
        k_.target.vector_bits / std::max(main_width(), private_total() > max_private_bytes / 4 ? 32U : 8U);
    const std::uint64_t private_bytes = private_total();

    unsigned size = 0;
    double as_scalar = 0, at_worst = 0;
    for (const Instruction& instruction : instructions(scalar_.item)) {
      const unsigned registers =
          shapes_.of(instruction).varying
              ? std::max(1U, bits_of(instruction) * layout.lanes / k_.target.vector_bits)
              : 0;
      const double often = often_.of(*instruction.getParent()), own = often * cycles_of(instruction);
      const double factor = slowdown(instruction, layout.lanes),
                   wide = own * std::max<double>({1, double(registers), factor}) / layout.lanes;
      size += factor > 1 ? 4 : registers;
      layout.cycles += wide;
      as_scalar += own;
      at_worst += wide * (scalar_.plan.in_divergent_loop(*instruction.getParent()) ? idle_lanes_factor : 1);
    }
    layout.cycles = std::max(layout.cycles, 0.01);
    layout.doubtful = as_scalar < at_worst * std::clamp(layout.lanes / 4.0, 1.25, 4.0);

    // Each vector beside the first needs registers for the values that its loops carry.
    const unsigned spare = k_.target.vector_registers * 7 / 8,
                   carried = std::max(1U, carried_registers(layout.lanes));
    const auto fits = [&](unsigned copies) {
      return size * copies <= max_jammed_size && carried * copies <= spare &&
             private_bytes * layout.lanes * copies <= (32 << 10);
    };
    while (layout.vectors < 4 && fits(2 * layout.vectors) &&
           2 * layout.vectors * layout.lanes <= detail::cpu_frame_capacity)
      layout.vectors *= 2;
    if (k_.request.facts.rank > 1 && rows_share_loads())
      while (layout.rows < 4 && fits(2 * layout.rows * layout.vectors)) layout.rows *= 2;
    return layout;
  }

private:
  std::uint64_t private_total() const {
    std::uint64_t bytes = 0;
    for (const AllocaInst* variable : all_of_type<AllocaInst>(scalar_.item)) bytes += private_size(*variable);
    return bytes;
  }

  /// How many times its scalar cost an instruction takes for a whole vector.
  double slowdown(const Instruction& instruction, unsigned lanes) const {
    if (!shapes_.of(instruction).varying || lanes_combine(shapes_, instruction)) return 1;
    if (is_scattered(instruction) || instruction.isAtomic() || isa<MemIntrinsic>(instruction))
      return 1.5 * lanes;
    if (const auto* call = dyn_cast<CallInst>(&instruction))
      return call->getCalledFunction()->hasFnAttribute(per_lane_attribute) &&
                     !call->hasFnAttr(Attribute::Cold)
                 ? lanes
                 : 1;
    if (instruction.getType()->getScalarSizeInBits() > 64) return 2.0 * lanes;
    if (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1))) return lanes / 4.0;
    const Value* pointer = getLoadStorePointerOperand(&instruction);
    if (!pointer) return 1;
    const auto size =
        static_cast<double>(instruction.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction)));
    return std::abs(static_cast<double>(shapes_.of(*pointer).stride)) / size;
  }

  bool is_scattered(const Instruction& instruction) const {
    const Value* pointer = getLoadStorePointerOperand(&instruction);
    if (!pointer) return false;
    const value_shape address = shapes_.of(*pointer);
    const auto reach = static_cast<std::int64_t>(
        8 * instruction.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction)));
    return address.varying || address.stride > reach || address.stride < -reach;
  }

  /// The narrowest width that does a good part of the work. Wider values take several registers.
  unsigned main_width() const {
    std::map<unsigned, double> work;
    double total = 0;
    for (const Instruction& instruction : instructions(scalar_.item))
      if (unsigned bits = bits_of(instruction); bits > 0 && shapes_.of(instruction).varying) {
        // Each lane of a gather has an offset of its own, and is a load of its own.
        const bool scattered = is_scattered(instruction);
        if (scattered) bits = std::max(bits, 32U);
        const double share = often_.of(*instruction.getParent()) * bits * (scattered ? 8 : 1);
        work[bits] += share;
        total += share;
      }
    if (total == 0) return 32;
    for (double narrower = 0; const auto& [bits, share] : work)
      if (narrower += share; narrower >= total * (bits < 32 ? 0.4 : 0.15)) return bits;
    return 32;
  }

  /// The most registers that the varying values of one innermost loop keep from iteration to iteration.
  unsigned carried_registers(unsigned lanes) const {
    unsigned most = 0;
    for (const Loop* loop : often_.loops.getLoopsInPreorder()) {
      SmallPtrSet<const Value*, 16> carried;
      for (const PHINode& phi : loop->getHeader()->phis()) carried.insert(&phi);
      for (const BasicBlock* block : loop->blocks())
        for (const Instruction& instruction : *block)
          for (const Value* operand : instruction.operands())
            if (loop->isLoopInvariant(operand)) carried.insert(operand);
      unsigned registers = 0;
      for (const Value* value : carried)
        if (shapes_.of(*value).varying && !value->getType()->isIntegerTy(1))
          registers +=
              std::max(1U, (value->getType()->isPointerTy() ? 64 : value->getType()->getScalarSizeInBits()) *
                               lanes / k_.target.vector_bits);
      if (loop->isInnermost()) most = std::max(most, registers);
    }
    return most;
  }

  /// Whether a loop loads vectors that are the same for every row, as a matrix product does.
  bool rows_share_loads() const {
    const auto per_row = dependents({argument(scalar_.item, parameter::y)});
    return any_of(all_of_type<LoadInst>(scalar_.item), [&](const LoadInst* load) {
      return often_.of(*load->getParent()) > 1 && !shapes_.uniform(*load) && !per_row.contains(load);
    });
  }

  /// An innermost loop whose items each walk their own row, and whose iterations do not depend on each other.
  /// Across items it would be all gathers.
  const Loop* better_inner_loop() const {
    double total = 0, best_share = 0;
    for (const Instruction& instruction : instructions(scalar_.item))
      total += often_.of(*instruction.getParent()) * cycles_of(instruction);
    const Loop* best = nullptr;
    for (const Loop* loop : often_.loops.getLoopsInPreorder()) {
      const double share = loop->getNumBlocks() == 1 && walks_in_order(*loop) ? loop_cycles(*loop) : 0;
      if (share > 0) best = loop;
      best_share += share;
    }
    return best_share > 0.7 * total ? best : nullptr;
  }

  double loop_cycles(const Loop& loop) const {
    double cycles = 0;
    for (const Instruction& instruction : *loop.getHeader())
      cycles += often_.of(*loop.getHeader()) * cycles_of(instruction);
    return cycles;
  }

  bool walks_in_order(const Loop& loop) const {
    ScalarEvolution& evolution = often_.evolution;
    if (const unsigned most = evolution.getSmallConstantMaxTripCount(&loop); most > 0 && most < 64)
      return false;
    bool scattered = false;
    SmallVector<std::pair<const SCEV*, bool>> walks; // each with whether it writes
    for (Instruction& instruction : *loop.getHeader()) {
      if (instruction.isAtomic() || (isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction)))
        return false;
      if (auto* phi = dyn_cast<PHINode>(&instruction); phi && !is_counter_or_total(*phi, loop)) return false;
      Value* pointer = getLoadStorePointerOperand(&instruction);
      if (!pointer || evolution.isLoopInvariant(evolution.getSCEV(pointer), &loop)) continue;
      const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(pointer));
      const auto* step = walk ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution)) : nullptr;
      if (!step ||
          step->getAPInt() != instruction.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction)))
        return false;
      for (const auto& [other, writes] : walks)
        if (const SCEV* distance = evolution.getMinusSCEV(walk, other);
            (writes || isa<StoreInst>(instruction)) && isa<SCEVConstant>(distance) && !distance->isZero())
          return false;
      walks.emplace_back(walk, isa<StoreInst>(instruction));
      scattered |= is_scattered(instruction);
    }
    return scattered;
  }

  bool is_counter_or_total(PHINode& phi, const Loop& loop) const {
    InductionDescriptor counter;
    RecurrenceDescriptor total;
    auto* changeable = const_cast<Loop*>(&loop);
    return (!phi.getType()->isFloatingPointTy() &&
            InductionDescriptor::isInductionPHI(&phi, &loop, &often_.evolution, counter)) ||
           (RecurrenceDescriptor::isReductionPHI(&phi, changeable, total) && !total.getExactFPMathInst());
  }

  kernel& k_;
  const analyzed_item& scalar_;
  const shapes& shapes_;
  frequencies often_;
};

} // namespace

std::string objection_to_lanes(kernel& k, const analyzed_item& scalar) {
  return estimator(k, scalar).objection();
}

vector_layout choose_layout(kernel& k, const analyzed_item& scalar) { return estimator(k, scalar).run(); }

double scalar_cycles(kernel& k, Function& item) {
  const frequencies often(k, item);
  double cycles = 1;
  for (const Instruction& instruction : instructions(item))
    cycles += often.of(*instruction.getParent()) * cycles_of(instruction);
  return cycles;
}

} // namespace ferry::compiler
