#include "compiler/groups/shared_memory.hpp"

#include "compiler/groups/calls.hpp"
#include "compiler/passes/capture_map.hpp"
#include "compiler/passes/checks.hpp"
#include "compiler/simd/ranges.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CaptureTracking.h>

namespace ferry::compiler {
namespace {

/// `ptr (i32 array, ptr memory, i64 offset, i64 bytes)`
constexpr const char* array_function = "ferry.shared";
/// `ptr (i32 kind, ptr memory, i64 items, i64 per_item, i64 beside)`
constexpr const char* scratch_function = "ferry.scratch";
/// `i64 (i64 items)`: where the first array may start.
constexpr const char* scratch_end_function = "ferry.scratch_end";

constexpr unsigned scratch_kinds = 2;

std::uint64_t limit_of(const kernel& k) {
  return k.request.gpu ? k.request.gpu->max_shared_bytes - detail::reserved_shared_bytes
                       : detail::cpu_shared_bytes;
}

std::uint64_t usual_alignment(const kernel& k) { return k.request.gpu ? detail::gpu_alignment : 64; }

Value* round_up(IRBuilderBase& build, Value* bytes, std::uint64_t alignment) {
  return build.CreateAnd(build.CreateAdd(bytes, build.getInt64(alignment - 1)), -alignment);
}

std::uint64_t constant_operand(const CallBase& call, unsigned position) {
  return cast<ConstantInt>(call.getArgOperand(position))->getZExtValue();
}

class shared_layout {
public:
  explicit shared_layout(kernel& k)
      : k_(k), item_(*k.item), build_(&item_.front(), item_.front().getFirstNonPHIOrDbgOrAlloca()) {}

  void run() {
    SmallVector<CallBase*> arrays, scratch;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&item_))
      for (Instruction& instruction : *block) {
        if (calls(instruction, "ferry_shared")) arrays.push_back(cast<CallBase>(&instruction));
        if (calls(instruction, "ferry_scratch")) scratch.push_back(cast<CallBase>(&instruction));
      }
    if (arrays.empty() && scratch.empty()) return;

    Value* items = build_.CreateMul(group_extent(k_, item_, 0),
                                    build_.CreateMul(group_extent(k_, item_, 1), group_extent(k_, item_, 2)));
    Value* start = marker(scratch_end_function, build_.getInt64Ty(), {items});
    SmallVector<AllocaInst*> ends;
    for (std::size_t count = 0; count < arrays.size(); ++count) {
      ends.push_back(IRBuilder<>(&item_.front(), item_.front().begin()).CreateAlloca(build_.getInt64Ty()));
      build_.CreateStore(build_.getInt64(0), ends.back());
    }
    for (CallBase* call : scratch) {
      build_.SetInsertPoint(call);
      check_size(start, 1, build_.getInt64(0), *call);
      replace(*call, marker(scratch_function, build_.getPtrTy(),
                            {call->getArgOperand(0), argument(item_, parameter::in), items,
                             call->getArgOperand(1), call->getArgOperand(2)}));
    }
    for (const auto [position, call] : enumerate(arrays))
      place_array(*call, start, ArrayRef(ends).take_front(position + 1));
  }

private:
  Value* marker(StringRef name, Type* result, ArrayRef<Value*> arguments) {
    const auto types = to_vector(map_range(arguments, [](Value* value) { return value->getType(); }));
    return build_.CreateCall(declare_marker(*k_.module, name, result, types, MemoryEffects::none()),
                             arguments);
  }

  static void replace(CallBase& call, Value* address) {
    call.replaceAllUsesWith(address);
    erase_call(call);
  }

  void fail_if(Value* failed, Instruction& before, StringRef name, ArrayRef<Value*> details) {
    compiler::fail_if(failed, before, name, details);
    build_.SetInsertPoint(&before);
  }

  void check_size(Value* count, std::uint64_t size, Value* offset, Instruction& before) {
    Value* limit = build_.getInt64(limit_of(k_));
    Value* end = build_.CreateAdd(offset, build_.CreateMul(count, build_.getInt64(size)));
    fail_if(build_.CreateOr(build_.CreateICmpUGT(count, limit), build_.CreateICmpUGT(end, limit)), before,
            "ferry_fail_shared", {count, build_.getInt64(size), offset, limit});
  }

  /// What the group's first item computes for `value`, as far as plain arithmetic shows it.
  Value* for_first_item(Value* value, DenseMap<Value*, Value*>& known) {
    auto* instruction = dyn_cast<Instruction>(value);
    if (Value* found = known.lookup(value)) return found;
    if (!instruction || isa<PHINode>(value) || instruction->mayReadOrWriteMemory() ||
        !isSafeToSpeculativelyExecute(instruction))
      return value;
    Instruction* copy = instruction->clone();
    for (Use& operand : copy->operands()) operand = for_first_item(operand, known);
    if (!copy->isIdenticalTo(instruction)) {
      copy->dropPoisonGeneratingFlags();
      return known[value] = build_.Insert(copy);
    }
    copy->deleteValue();
    return known[value] = value;
  }

  /// `ends` has a variable for each array up to this one.
  void place_array(CallBase& call, Value* offset, ArrayRef<AllocaInst*> ends) {
    build_.SetInsertPoint(&call);
    Value* count = call.getArgOperand(0);
    DenseMap<Value*, Value*> first;
    for (const parameter axis : {parameter::z, parameter::y, parameter::x})
      first[argument(item_, axis)] = build_.getInt64(0);
    if (Value* common = for_first_item(count, first); common != count)
      fail_if(build_.CreateICmpNE(count, common), call, "ferry_fail_usage",
              build_.CreateGlobalString("all items of a group must ask for shared memory of the same size"));

    for (AllocaInst* end : ends.drop_back())
      offset =
          build_.CreateBinaryIntrinsic(Intrinsic::umax, offset, build_.CreateLoad(build_.getInt64Ty(), end));
    offset = round_up(build_, offset, std::max(usual_alignment(k_), constant_operand(call, 2)));
    check_size(count, constant_operand(call, 1), offset, call);
    Value* bytes = build_.CreateMul(count, call.getArgOperand(1));
    build_.CreateStore(build_.CreateAdd(offset, bytes), ends.back());
    replace(call, marker(array_function, build_.getPtrTy(),
                         {build_.getInt32(scratch_kinds + ends.size() - 1), argument(item_, parameter::in),
                          offset, bytes}));
  }

  kernel& k_;
  Function& item_;
  IRBuilder<> build_;
};

/// One thread runs all of a group's items, so what they share needs no lock.
void relax_shared_atomics(Function& item) {
  for (Instruction& access : instructions(item)) {
    SmallVector<memory_access, 1> sides;
    if (access.isAtomic()) add_accesses(access, sides);
    if (sides.empty()) continue;
    SmallVector<const Value*> objects;
    getUnderlyingObjects(*sides.front().pointer, objects, nullptr, 0);
    if (!all_of(objects, [](const Value* object) { return shared_array_of(*object).has_value(); })) continue;
    if (auto* load = dyn_cast<LoadInst>(&access))
      load->setAtomic(AtomicOrdering::NotAtomic);
    else if (auto* store = dyn_cast<StoreInst>(&access))
      store->setAtomic(AtomicOrdering::NotAtomic);
    else
      setAtomicSyncScopeID(&access, SyncScope::SingleThread);
  }
}

} // namespace

void lay_out_shared_memory(kernel& k) { shared_layout(k).run(); }

std::optional<unsigned> shared_array_of(const Value& value) {
  if (!calls(value, array_function) && !calls(value, scratch_function)) return {};
  const auto* number = dyn_cast<ConstantInt>(cast<CallBase>(value).getArgOperand(0));
  return number ? std::optional<unsigned>(number->getZExtValue()) : std::nullopt;
}

std::optional<std::uint64_t> shared_size_of(const Value& start) {
  if (!calls(start, array_function) || !isa<ConstantInt>(cast<CallBase>(start).getArgOperand(3))) return {};
  return constant_operand(cast<CallBase>(start), 3);
}

SmallVector<const LoadInst*> loads_that_size_shared_memory(Function& item) {
  SetVector<const Value*> inputs;
  for (const CallBase* call : all_of_type<CallBase>(item))
    if (calls(*call, array_function)) inputs.insert(call->getArgOperand(3));
  SmallVector<const LoadInst*> loads;
  for (unsigned next = 0; next < inputs.size(); ++next)
    if (const auto* load = dyn_cast<LoadInst>(inputs[next]))
      loads.push_back(load);
    else if (const auto* step = dyn_cast<Instruction>(inputs[next]))
      inputs.insert_range(step->operand_values());
  erase_if(loads, [](const LoadInst* load) { return !load->getType()->isIntegerTy(); });
  return loads;
}

bool shared_memory_escapes(Function& item) {
  return any_of(instructions(item), [](const Instruction& start) {
    return shared_array_of(start) && PointerMayBeCaptured(&start, true);
  });
}

void place_shared_memory(kernel& k) {
  if (!k.request.gpu) relax_shared_atomics(*k.item);
  std::uint64_t per_item[scratch_kinds]{}, beside[scratch_kinds]{};
  for (const CallBase* call : calls_of(*k.module, scratch_function)) {
    const std::uint64_t kind = constant_operand(*call, 0);
    per_item[kind] = std::max(per_item[kind], constant_operand(*call, 3));
    beside[kind] = std::max(beside[kind], constant_operand(*call, 4));
  }
  const auto start_of = [&](IRBuilderBase& build, Value* items, std::uint64_t kind) {
    Value* offset = build.getInt64(0);
    for (std::uint64_t before = 0; before < kind; ++before) {
      Value* bytes = build.CreateAdd(build.CreateMul(items, build.getInt64(per_item[before])),
                                     build.getInt64(beside[before]));
      offset = build.CreateAdd(offset, round_up(build, bytes, usual_alignment(k)));
    }
    return offset;
  };
  for (CallBase* call : calls_of(*k.module, scratch_function)) {
    IRBuilder<> build(call);
    replace_and_erase(
        *call, build.CreatePtrAdd(call->getArgOperand(1),
                                  start_of(build, call->getArgOperand(2), constant_operand(*call, 0))));
  }
  for (CallBase* call : calls_of(*k.module, scratch_end_function)) {
    IRBuilder<> build(call);
    replace_and_erase(*call, start_of(build, call->getArgOperand(0), scratch_kinds));
  }
  k.passes.run(*k.item, "instsimplify,simplifycfg");

  IRBuilder<> build(k.context);
  const auto [depth, height, width] = k.request.facts.group_size;
  std::uint64_t most =
      cast<ConstantInt>(start_of(build,
                                 build.getInt64(width > 0 ? depth * height * width : detail::max_group_size),
                                 scratch_kinds))
          ->getZExtValue();
  const auto highest = [&](const Value* bytes) {
    return value_ranges().of(*bytes).getUnsignedMax().getLimitedValue(limit_of(k));
  };
  for (CallBase* call : calls_of(*k.module, array_function)) {
    most = std::max(most, highest(call->getArgOperand(2)) + highest(call->getArgOperand(3)));
    replace_and_erase(*call, IRBuilder<>(call).CreatePtrAdd(call->getArgOperand(1), call->getArgOperand(2)));
  }
  k.result.groups.shared_bytes = std::min(most, limit_of(k));
}

} // namespace ferry::compiler
