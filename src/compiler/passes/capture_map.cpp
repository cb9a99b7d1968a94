#include "compiler/passes/capture_map.hpp"

#include "compiler/groups/shared_memory.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

namespace ferry::compiler {
namespace {

using detail::capture_kind;

constexpr std::size_t max_fields = 512;

/// How many bytes of its parent a capture takes.
std::uint64_t handle_size(const detail::capture& held) {
  switch (held.kind) {
  case capture_kind::array: return 8 + 16 * held.count;
  case capture_kind::vector: return 8 + 8 * held.count;
  case capture_kind::span: return held.count == 0 ? 16 : 8;
  case capture_kind::constant: return held.size;
  default: return 8;
  }
}

/// After one of these, an item may see what another has written.
bool acquires(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) return isAcquireOrStronger(load->getOrdering());
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction))
    return isAcquireOrStronger(update->getOrdering());
  return isa<FenceInst, AtomicCmpXchgInst>(instruction);
}

} // namespace

void add_accesses(Instruction& instruction, SmallVectorImpl<memory_access>& accesses) {
  if (isa<LoadInst, StoreInst>(instruction)) {
    accesses.push_back(
        {&instruction, &address_of(instruction), isa<LoadInst>(instruction), isa<StoreInst>(instruction)});
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    accesses.push_back({&instruction, &instruction.getOperandUse(0), true, true});
  } else if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
    accesses.push_back({fill, &fill->getRawDestUse(), false, true});
    if (auto* copy = dyn_cast<MemTransferInst>(fill))
      accesses.push_back({copy, &copy->getRawSourceUse(), true, false});
  }
}

// A load is stable unless the same item may write its place first. A write by another item would be a race,
// except across a barrier.
capture_map::capture_map(kernel& k)
    : k_(k), captures_(k.request.code->captures, k.request.code->capture_count),
      analyses_(k.passes.fresh_analyses()) {
  SmallVector<const Instruction*> acquiring;
  for (Instruction& instruction : instructions(*k.item)) {
    add_accesses(instruction, accesses);
    if (acquires(instruction)) acquiring.push_back(&instruction);
  }
  const DominatorTree& dominators = analyses_.getResult<DominatorTreeAnalysis>(*k.item);
  const auto reaches = [&](const Instruction* from, const Instruction* to) {
    return !is_dead_end(*from->getParent()) && isPotentiallyReachable(from, to, nullptr, &dominators);
  };

  SmallPtrSet<const LoadInst*, 8> changing;
  for (std::size_t known = -1; known != changing.size();) {
    known = changing.size();
    find_fields(changing);
    for (memory_access& access : accesses) find_regions(access);
    for (const auto& [load, field] : stable) {
      const bool in_lambda = field.holder >= 0 && captures_[field.holder].lambda;
      if (any_of(accesses,
                 [&](const memory_access& access) {
                   return access.writes && may_change(access, *load, field) &&
                          (k.request.facts.grouped || reaches(access.instruction, load));
                 }) ||
          (!in_lambda && any_of(acquiring, [&](const Instruction* sync) { return reaches(sync, load); })))
        changing.insert(load);
    }
  }
}

detail::region capture_map::region(int capture) const { return k_.region_of(capture); }

bool capture_map::overlap(int first, int second) const {
  if (first == second || first == unknown_memory || second == unknown_memory) return true;
  return first >= 0 && second >= 0 && region(first).overlaps(region(second));
}

int capture_map::capture_at(const Value* base) const {
  if (base == argument(*k_.item, parameter::closure)) return 0;
  if (const std::optional<unsigned> slot = host_slot(*base))
    for (const auto [index, held] : enumerate(captures_))
      if (held.kind == capture_kind::global &&
          std::bit_cast<const void*>(held.offset) == k_.result.symbols[*slot])
        return static_cast<int>(index);
  const auto* found = stable.find(const_cast<LoadInst*>(dyn_cast<LoadInst>(base)));
  return found == stable.end() ? unknown_memory : found->second.pointee;
}

void capture_map::classify(field_load& field, const LoadInst& load) const {
  const std::uint64_t offset = field.offset, size = load.getDataLayout().getTypeStoreSize(load.getType());
  for (const auto [index, held] : drop_begin(enumerate(captures_))) {
    if (held.kind == capture_kind::global || static_cast<int>(held.parent) != field.holder ||
        offset < held.offset || offset + size > held.offset + handle_size(held))
      continue;
    field.part_of = static_cast<int>(index);
    if (held.kind != capture_kind::constant && held.kind != capture_kind::function && offset == held.offset &&
        load.getType()->isPointerTy())
      field.pointee = field.part_of;
  }
}

void capture_map::find_fields(const SmallPtrSetImpl<const LoadInst*>& changing) {
  const DataLayout& layout = k_.module->getDataLayout();
  stable.clear();
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(k_.item))
    for (Instruction& instruction : *block) {
      auto* load = dyn_cast<LoadInst>(&instruction);
      if (!load || !load->isSimple() || changing.contains(load) || stable.size() == max_fields) continue;
      const std::uint64_t size = layout.getTypeStoreSize(load->getType());
      if (!load->getType()->isSingleValueType() || load->getType()->isVectorTy() || size > 8) continue;

      field_load field{};
      field.base = GetPointerBaseWithConstantOffset(load->getPointerOperand(), field.offset, layout);
      field.holder = capture_at(field.base);
      std::uint64_t object_size = 0;
      if (field.holder >= 0 && holds_one_object(captures_[field.holder]))
        object_size = captures_[field.holder].size;
      else if (auto* global = dyn_cast<GlobalVariable>(field.base); global && host_slot(*global) &&
                                                                    !global->hasExternalWeakLinkage() &&
                                                                    global->getValueType()->isSized())
        object_size = layout.getTypeAllocSize(global->getValueType());
      if (field.offset < 0 || field.offset + size > object_size) continue;
      classify(field, *load);
      stable.insert({load, field});
    }
}

void capture_map::find_regions(memory_access& access) const {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(*access.pointer, objects, nullptr, 0);
  access.regions.clear();
  for (const Value* object : objects) {
    int found = capture_at(object);
    if (isa<AllocaInst>(object) || object == argument(*k_.item, parameter::frames)) found = own_memory;
    if (object == argument(*k_.item, parameter::in)) found = input_memory;
    if (object == argument(*k_.item, parameter::out)) found = output_memory;
    if (const std::optional<unsigned> array = shared_array_of(*object)) found = shared_memory - int(*array);
    // A cast to a derived class reaches past the object that was captured.
    if (found >= 0 && holds_one_object(captures_[found])) {
      const std::int64_t fixed = offsets(*access.pointer).constant.getSExtValue();
      if (fixed < 0 || static_cast<std::uint64_t>(fixed) >= captures_[found].size) found = unknown_memory;
    }
    if (!is_contained(access.regions, found)) access.regions.push_back(found);
  }
}

bool capture_map::may_change(const memory_access& write, const LoadInst& load,
                             const field_load& field) const {
  const auto by_alias_analysis = [&] {
    const MemoryLocation written = isa<MemIntrinsic>(write.instruction)
                                       ? MemoryLocation::getForDest(cast<MemIntrinsic>(write.instruction))
                                       : MemoryLocation::get(write.instruction);
    return !analyses_.getResult<AAManager>(*k_.item).isNoAlias(written, MemoryLocation::get(&load));
  };
  return any_of(write.regions, [&](int region) {
    if (region < unknown_memory) return false;
    if (field.holder == unknown_memory)
      return (region < 0 || captures_[region].kind != capture_kind::array) && by_alias_analysis();
    if (region != unknown_memory) return overlap(region, field.holder) && by_alias_analysis();
    if (captures_[field.holder].lambda) return false;
    // Handles are made of pointers and indices, which no store of another type changes.
    const auto* store = dyn_cast<StoreInst>(write.instruction);
    if (store && field.part_of >= 0 && captures_[field.part_of].kind != capture_kind::constant) {
      Type* stored = store->getValueOperand()->getType()->getScalarType();
      if (!stored->isPointerTy() && !stored->isIntegerTy(64)) return false;
    }
    return by_alias_analysis();
  });
}

} // namespace ferry::compiler
