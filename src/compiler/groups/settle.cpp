#include "compiler/groups/settle.hpp"

#include "compiler/groups/divergence.hpp"
#include "compiler/groups/shared_memory.hpp"
#include "compiler/passes/capture_map.hpp"
#include "compiler/passes/loops.hpp"

#include <llvm/ADT/BitVector.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/IR/Dominators.h>

namespace ferry::compiler {
namespace {

using outcome = detail::exit_point::outcome;

/// Marks the bytes that all the items of a group store together, if the address follows from their positions
/// alone.
void mark_stored_bytes(const kernel& k, StoreInst& store, const Value& start, BitVector& stored) {
  const offsets address(address_of(store));
  if (address.base != &start) return;
  const auto [depth, height, width] = k.request.facts.group_size;
  const std::uint64_t size = store.getDataLayout().getTypeStoreSize(store.getValueOperand()->getType());
  for (int item = 0; item < depth * height * width; ++item) {
    DenseMap<const Value*, Constant*> known;
    for (const auto& [axis, position] : {std::pair{parameter::z, item / width / height},
                                         {parameter::y, item / width % height},
                                         {parameter::x, item % width}})
      known[argument(*k.item, axis)] = ConstantInt::get(Type::getInt64Ty(store.getContext()), position);
    APInt offset = address.constant;
    for (const auto& [index, scale] : address.terms) {
      const auto* value = dyn_cast_or_null<ConstantInt>(fold_value(*index, known, /*first_turn=*/false));
      if (!value) return;
      offset += value->getValue().sextOrTrunc(64) * scale;
    }
    if (offset.ult(stored.size()))
      stored.set(offset.getZExtValue(), std::min<std::uint64_t>(stored.size(), offset.getZExtValue() + size));
  }
}

/// Whether there is a barrier before which the group has stored every byte of the array, and after which come
/// all reads.
bool is_overwritten(const kernel& k, const Value& start, ArrayRef<stretch> stretches,
                    const group_divergence& items) {
  const std::optional<std::uint64_t> bytes = shared_size_of(start);
  if (!bytes || *bytes > detail::cpu_shared_bytes || PointerMayBeCaptured(&start, true)) return false;
  const auto pointers =
      dependents({&start}, [](const Instruction& user) { return !user.getType()->isPointerTy(); });
  SmallVector<memory_access> accesses;
  for (Instruction& instruction : instructions(*k.item)) add_accesses(instruction, accesses);
  erase_if(accesses, [&](const memory_access& access) { return !pointers.contains(*access.pointer); });

  const DominatorTree dominators(*k.item);
  const auto question =
      find_if(start.users(), [](const User* user) { return calls(*user, zeros_read_function); });
  return any_of(stretches.drop_front(), [&](const stretch& after) {
    if (k.result.groups.points[after.point - 1].of_lanes() ||
        items.follows_return(*after.call->getParent()) || any_of(accesses, [&](const memory_access& access) {
          return access.reads && !dominators.dominates(after.call, access.instruction);
        }))
      return false;
    BitVector stored(*bytes);
    for (const memory_access& access : accesses)
      if (auto* store = dyn_cast<StoreInst>(access.instruction);
          store && dominators.dominates(*question, store) && dominators.dominates(store, after.call))
        mark_stored_bytes(k, *store, start, stored);
    return stored.all();
  });
}

} // namespace

void settle_groups(kernel& k) {
  const auto may_meet = [&](const Function& function) {
    return function.getName().starts_with("ferry_resume_") && any_of(function, has_meeting);
  };
  const auto has_exit = [&](outcome ends) {
    return is_contained(map_range(k.result.exits, [](const auto& exit) { return exit.ends; }), ends);
  };
  // Host code may return, meet and read where compiled code cannot see it. On a GPU, such an exit gives up.
  const bool sees_all = k.request.gpu || (!has_exit(outcome::goes_on) && none_of(*k.module, may_meet));
  const auto answer = [&](const char* question, auto may_be_so) {
    const SmallVector<CallBase*> asked = calls_of(*k.module, question);
    if (asked.empty()) return;
    const SmallVector<stretch> stretches = find_stretches(*k.item);
    const group_divergence items(k, stretches);
    const auto answers = to_vector(map_range(asked, [&](const CallBase* call) {
      return !sees_all || call->getFunction() != k.item || may_be_so(*call, stretches, items);
    }));
    for (const auto [call, yes] : zip(asked, answers))
      replace_and_erase(*call, ConstantInt::getBool(k.context, yes));
    k.passes.run(*k.item, "sccp,instsimplify,simplifycfg,adce");
  };
  answer(returned_function, [](const CallBase& call, ArrayRef<stretch>, const group_divergence& items) {
    return items.follows_return(*call.getParent());
  });
  answer(zeros_read_function,
         [&](const CallBase& call, ArrayRef<stretch> stretches, const group_divergence& items) {
           return (has_exit(outcome::fails) && !k.request.gpu) ||
                  !is_overwritten(k, *call.getArgOperand(0), stretches, items);
         });
  place_shared_memory(k);
  if (k.request.optimize) simplify_loops(k, *k.item);
}

} // namespace ferry::compiler
