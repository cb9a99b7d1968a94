#include "compiler/gpu/roots.hpp"

#include "compiler/gpu/portable_ir.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

#include <numeric>

namespace ferry::compiler {
namespace {

using detail::capture_kind;

/// Each costs three words, a buffer, and a comparison at each access that looks for its root.
constexpr std::size_t max_searched_roots = 40;

/// A global has a root by its symbol.
bool has_memory(const detail::capture& held) {
  return held.kind != capture_kind::constant && held.kind != capture_kind::function &&
         held.kind != capture_kind::global;
}

} // namespace

SmallVector<Value*, 2> sources_of(Value* pointer) {
  SmallVector<Value*, 2> sources;
  SmallSetVector<Value*, 8> seen;
  seen.insert(pointer);
  for (unsigned next = 0; next < seen.size(); ++next) {
    Value* value = seen[next];
    if (isa<GEPOperator, PHINode, SelectInst, FreezeInst>(value)) {
      for (Value* operand : cast<User>(value)->operands())
        if (operand->getType()->isPointerTy()) seen.insert(operand);
    } else if (!isa<ConstantPointerNull, UndefValue>(value)) {
      sources.push_back(value);
    }
  }
  return sources;
}

bool is_end_of_vector(const kernel& k, const Value& source) {
  const auto* passed = dyn_cast<Argument>(&source);
  constexpr auto first = static_cast<unsigned>(parameter::first_invariant);
  if (!passed || passed->getArgNo() < first) return false;
  const invariant& pointer = k.invariants[passed->getArgNo() - first];
  return pointer.part_of >= 0 && !pointer.starts_capture &&
         has_memory(k.request.code->captures[pointer.part_of]);
}

SmallVector<memory_access> accesses_of(Function& function) {
  SmallVector<memory_access> accesses;
  for (Instruction& instruction : instructions(function)) add_accesses(instruction, accesses);
  return accesses;
}

Value* size_of(IRBuilderBase& build, const memory_access& access) {
  if (auto* block = dyn_cast<MemIntrinsic>(access.instruction))
    return build.CreateZExt(block->getLength(), build.getInt64Ty());
  return build.getInt64(MemoryLocation::get(access.instruction).Size.getValue());
}

root_table::root_table(kernel& k) : k_(k), code_(k.result.gpu) {
  FunctionAnalysisManager& analyses = k.passes.fresh_analyses();
  for (const memory_access& access : accesses_of(*k.item))
    for (Value* source : sources_of(*access.pointer)) {
      const std::optional<std::uint32_t> root = root_of(*source);
      if (!root || code_.roots[*root].from != gpu_root::source::capture) continue;
      const detail::capture& held = k.request.code->captures[code_.roots[*root].of];

      // `push_back` writes past a vector's end.
      if (holds_one_object(held) ? !stays_inside(access, *source, held.size, analyses)
                                 : access.writes && is_end_of_vector(k, *source))
        unproven_.insert(*root);
    }
  for (const Instruction& instruction : instructions(*k.item))
    for (Value* operand : instruction.operands())
      if (const auto* global = dyn_cast<GlobalVariable>(operand->stripInBoundsOffsets()))
        globals_.push_back(global);
}

bool root_table::stays_inside(const memory_access& access, Value& source, std::uint64_t bytes,
                              FunctionAnalysisManager& analyses) const {
  const LocationSize size = isa<MemIntrinsic>(access.instruction)
                                ? MemoryLocation::getForDest(cast<MemIntrinsic>(access.instruction)).Size
                                : MemoryLocation::get(access.instruction).Size;
  if (!size.hasValue() || size.getValue() > bytes) return false;
  const ConstantRange allowed(APInt(64, 0), APInt(64, bytes - size.getValue() + 1));

  const offsets parts(*access.pointer);
  ConstantRange range(parts.constant);
  for (const auto& [index, scale] : parts.terms)
    range = range.add(analyses.getResult<LazyValueAnalysis>(*k_.item)
                          .getConstantRange(index, access.instruction, false)
                          .sextOrTrunc(64)
                          .multiply(scale));
  if (parts.base == &source && allowed.contains(range)) return true;
  // A choice between members, as `(flag ? a : b)` gives.
  if (const auto* choice = dyn_cast<SelectInst>(parts.base))
    return all_of(drop_begin(choice->operands()), [&](const Use& side) {
      const offsets inner(side);
      return inner.terms.empty() && isa<Argument, AllocaInst, Constant>(inner.base) &&
             (inner.base != &source || allowed.contains(range.add(inner.constant)));
    });

  ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(*k_.item);
  const SCEV* distance =
      evolution.getMinusSCEV(evolution.getSCEV(*access.pointer), evolution.getSCEV(&source));
  return !isa<SCEVCouldNotCompute>(distance) && allowed.contains(evolution.getUnsignedRange(distance));
}

std::uint32_t root_table::add(const gpu_root& root) {
  const auto known = find_if(code_.roots, [&](const gpu_root& other) {
    return other.from == root.from && other.of == root.of && other.data == root.data;
  });
  if (known != code_.roots.end()) return known - code_.roots.begin();
  code_.roots.push_back(root);
  return code_.roots.size() - 1;
}

std::optional<std::uint32_t> root_table::root_of(const Value& source) {
  if (const auto* passed = dyn_cast<Argument>(&source)) return root_of_parameter(passed->getArgNo());
  if (const auto* global = dyn_cast<GlobalVariable>(&source)) return root_of_global(*global);
  return {};
}

std::optional<std::uint32_t> root_table::root_of_parameter(unsigned position) {
  const auto which = static_cast<parameter>(position);
  if (which == parameter::closure) return add({gpu_root::source::capture, 0});
  if (which == parameter::out && !k_.request.facts.combine) return add({gpu_root::source::result});
  if (which < parameter::first_invariant) return {};

  const invariant& pointer = k_.invariants[position - static_cast<unsigned>(parameter::first_invariant)];
  if (pointer.part_of >= 0 && has_memory(k_.request.code->captures[pointer.part_of]))
    return add({gpu_root::source::capture, static_cast<std::uint32_t>(pointer.part_of)});
  const std::uint32_t word = word_for(k_, position);
  auto guard = find_if(code_.pointers, [&](const auto& known) { return known.word == word; });
  if (guard == code_.pointers.end())
    guard = code_.pointers.insert(guard, {word, k_.request.view->is_in_array(pointer.sample_bits)});
  if (!guard->into_array) return {};
  const std::uint32_t root = add({gpu_root::source::pointer, word});
  pointer_samples_[root] = pointer.sample_bits;
  return root;
}

std::optional<std::uint32_t> root_table::root_of_global(const GlobalVariable& global) {
  if (const std::optional<unsigned> slot = host_slot(global)) {
    Type* type = global.getValueType();
    const std::uint64_t bytes = type->isSized() ? global.getDataLayout().getTypeAllocSize(type) : 0;
    if (bytes == 0 || global.hasExternalWeakLinkage()) return {};
    return add({global.isConstant() ? gpu_root::source::constant : gpu_root::source::global, *slot, bytes});
  }
  const Constant* contents = ReadByteArrayFromGlobal(&global, 0);
  if (!contents) throw beyond_device("a table that the compiler made");
  const auto* text = dyn_cast<ConstantDataSequential>(contents);
  const std::uint64_t bytes = contents->getType()->getArrayNumElements();
  return add(
      {gpu_root::source::literal, 0, bytes, text ? text->getRawDataValues().str() : std::string(bytes, 0)});
}

ArrayRef<std::uint32_t> root_table::all_roots() {
  if (!all_.empty()) return all_;
  for (const GlobalVariable* global : globals_) root_of(*global);
  for (std::uint32_t index = 0; index < k_.request.code->capture_count; ++index)
    if (has_memory(k_.request.code->captures[index])) add({gpu_root::source::capture, index});
  // A result is written through its own parameter only, and what is left out is an exit.
  for (std::uint32_t root = 0; root < code_.roots.size() && all_.size() < max_searched_roots; ++root)
    if (code_.roots[root].from != gpu_root::source::result) all_.push_back(root);
  return all_;
}

SmallVector<std::uint32_t> root_table::roots_held_at(const Use& address) {
  SmallVector<std::uint32_t> found;
  const offsets place(address);
  const std::optional<std::uint32_t> root = root_of(*place.base);
  if (!root || code_.roots[*root].from != gpu_root::source::capture) return found;
  const std::uint32_t holder = code_.roots[*root].of;
  std::int64_t step = 0;
  for (const APInt& scale : make_second_range(place.terms)) step = std::gcd(step, scale.getSExtValue());
  for (std::uint32_t index = 1; index < k_.request.code->capture_count; ++index) {
    const detail::capture& held = k_.request.code->captures[index];
    const std::int64_t distance = static_cast<std::int64_t>(held.offset) - place.constant.getSExtValue();
    if (held.parent == holder && has_memory(held) && (step == 0 ? distance : distance % step) == 0)
      found.push_back(add({gpu_root::source::capture, index}));
  }
  return found;
}

std::uint64_t root_table::sample_origin(std::uint32_t root) const {
  const gpu_root& known = code_.roots[root];
  if (known.from == gpu_root::source::pointer) return pointer_samples_.at(root);
  return reinterpret_cast<std::uintptr_t>(
      known.from == gpu_root::source::capture ? k_.region_of(known.of).begin : k_.result.symbols[known.of]);
}

} // namespace ferry::compiler
