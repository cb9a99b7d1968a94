#include "compiler/simd/wide_memory.hpp"

#include "compiler/passes/private_memory.hpp"
#include "compiler/simd/linear_address.hpp"
#include "compiler/simd/row_walks.hpp"

#include <llvm/ADT/SmallSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

namespace ferry::compiler {
namespace {

constexpr std::int64_t max_factor = 8; ///< past this, a gather moves less
constexpr std::size_t max_open_groups = 16;

std::int64_t size_of(const Instruction& access) {
  return static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)));
}

/// Whether two instructions touch different memory within one item: different fields, or what the alias
/// scopes of `bind_captures` keep apart.
bool known_apart(Instruction& first, Instruction& second) {
  if (!isa<LoadInst, StoreInst>(first) || !isa<LoadInst, StoreInst>(second) || second.isAtomic())
    return false;
  if (const std::optional<std::int64_t> distance =
          linear_address(second).distance_from(linear_address(first)))
    return *distance >= size_of(first) || *distance <= -size_of(second);
  const MDNode* own = first.getMetadata(LLVMContext::MD_alias_scope);
  const MDNode* apart = second.getMetadata(LLVMContext::MD_noalias);
  return own && apart && own->getNumOperands() > 0 && all_of(own->operands(), [&](const MDOperand& scope) {
           return is_contained(apart->operands(), scope.get());
         });
}

/// Whether `moved` can change places with each instruction that lies between `first` and `last`.
bool can_pass(Instruction& moved, Instruction& first, Instruction& last) {
  return all_of(make_range(std::next(first.getIterator()), last.getIterator()), [&](Instruction& other) {
    const bool matters = isa<StoreInst>(moved) ? other.mayReadOrWriteMemory() : other.mayWriteToMemory();
    return !matters || known_apart(moved, other);
  });
}

} // namespace

bool wide_memory::handles(const Instruction& instruction) {
  return is_plain_access(instruction) || calls(instruction, fetch_row_function) ||
         calls(instruction, flush_row_function);
}

bool wide_memory::is_plain_access(const Instruction& instruction) {
  if (!isa<LoadInst, StoreInst>(instruction) || instruction.isAtomic() || instruction.isVolatile())
    return false;
  const Type* type = getLoadStoreType(&instruction);
  const unsigned bits = type->isPointerTy() ? 64 : type->getScalarSizeInBits();
  return bits >= 8 && bits <= 64 && isPowerOf2_32(bits);
}

void wide_memory::emit_variable(AllocaInst& original) {
  AllocaInst* variable =
      build_.CreateAlloca(ArrayType::get(build_.getInt8Ty(), private_size(original) * values_.lanes));
  variable->setAlignment(std::max(original.getAlign(), Align(64)));
  values_.define(original, variable);
}

/// A group's loads move up to its first, and its stores down to its last.
bool wide_memory::try_to_join(group& fields, Instruction& access) {
  Instruction &leader = *fields.members.front().first, &latest = *fields.members.back().first;
  const std::int64_t size = size_of(access);
  if (leader.getOpcode() != access.getOpcode() || size_of(leader) != size) return false;
  const std::optional<std::int64_t> distance = linear_address(access).distance_from(linear_address(leader));
  const std::int64_t offset = distance.value_or(0) / size;
  const std::int64_t lowest = std::min(fields.lowest, offset), highest = std::max(fields.highest, offset);
  if (distance != offset * size || highest - lowest >= fields.factor) return false;
  if (isa<LoadInst>(access) ? !can_pass(access, leader, access)
                            : !all_of(fields.members, [&](const auto& member) {
                                return can_pass(*member.first, latest, access);
                              }))
    return false;
  fields.members.emplace_back(&access, offset);
  fields.lowest = lowest;
  fields.highest = highest;
  return true;
}

void wide_memory::find_groups(BasicBlock& block) {
  groups_.clear();
  group_of_.clear();
  for (Instruction& access : block) {
    if (!is_plain_access(access) || values_.shape.interleaved(*address_of(access))) continue;
    const std::int64_t stride = values_.shape.of(*address_of(access)).stride,
                       factor = stride / size_of(access);
    if (stride % size_of(access) != 0 || factor < 2 || factor > max_factor) continue;
    std::size_t position = groups_.size() - std::min(groups_.size(), max_open_groups);
    while (position < groups_.size() && !try_to_join(groups_[position], access)) ++position;
    if (position == groups_.size()) groups_.push_back({{{&access, 0}}, static_cast<unsigned>(factor), 0, 0});
    group_of_[&access] = position;
  }
}

Value* wide_memory::stored_vector(Instruction& original) {
  auto* store = dyn_cast<StoreInst>(&original);
  return store ? values_.vector(*store->getValueOperand()) : nullptr;
}

/// One vector at consecutive addresses: a store of `stored`, or with null a load.
Value* wide_memory::access(Instruction& original, Value* address, Value* stored, Value* mask) {
  const Align alignment = commonAlignment(getLoadStoreAlignment(&original), size_of(original));
  Type* type = wide_type(getLoadStoreType(&original), values_.lanes);
  Instruction* made = nullptr;
  if (is_full(mask))
    made = stored ? static_cast<Instruction*>(build_.CreateAlignedStore(stored, address, alignment))
                  : build_.CreateAlignedLoad(type, address, alignment);
  else
    made = stored ? build_.CreateMaskedStore(stored, address, alignment, mask)
                  : build_.CreateMaskedLoad(type, address, alignment, mask);
  made->copyMetadata(original, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
  return made;
}

Value* wide_memory::scattered(Instruction& original, Value* addresses, Value* mask) {
  const Align alignment = getLoadStoreAlignment(&original);
  Value* stored = stored_vector(original);
  // Where it is rare, or LLVM would write out very many lanes, a loop keeps the code small.
  const bool by_loop = values_.leaving || (values_.lanes > 16 && size_of(original) < 4);
  if (!values_.leaving) values_.k.note(stored ? "a scatter" : "a gather", values_.k.where(original));
  if (by_loop)
    return for_each_lane(build_, original,
                         stored ? SmallVector<Value*>{stored, addresses} : SmallVector<Value*>{addresses},
                         mask);
  Instruction* made = stored ? build_.CreateMaskedScatter(stored, addresses, alignment, mask)
                             : build_.CreateMaskedGather(wide_type(original.getType(), values_.lanes),
                                                         addresses, alignment, mask);
  made->copyMetadata(original, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
  return made;
}

/// Where the lanes' copies of a private element lie, side by side.
Value* wide_memory::private_place(const GetElementPtrInst& address) {
  return build_.CreateGEP(ArrayType::get(address.getSourceElementType(), values_.lanes),
                          values_.kept(*address.getOperand(0)), values_.kept(*address.getOperand(1)));
}

/// Unit `u` of lane `l` is unit `u * lanes + l` of the wide variable.
Value* wide_memory::emit_private(Instruction& original, const AllocaInst& variable, Value* mask) {
  const unsigned lanes = values_.lanes, unit = units_.lookup(&variable);
  Value* base = values_.kept(const_cast<AllocaInst&>(variable));
  auto* address = cast<GetElementPtrInst>(getLoadStorePointerOperand(&original));
  Value& index = *address->getOperand(1);
  const std::uint64_t scale =
      original.getDataLayout().getTypeAllocSize(address->getSourceElementType()) * lanes;
  if (!values_.shape.uniform(index)) {
    Type* offsets = wide_type(build_.getInt32Ty(), lanes);
    Value* row = build_.CreateMul(build_.CreateSExtOrTrunc(values_.vector(index), offsets),
                                  ConstantInt::get(offsets, scale));
    return scattered(
        original,
        build_.CreatePtrAdd(base, build_.CreateAdd(row, lane_steps(build_.getInt32Ty(), lanes, unit))), mask);
  }
  // No other thread sees this memory, so masked lanes may be read and written back.
  Value* place = private_place(*address);
  Type* type = wide_type(getLoadStoreType(&original), lanes);
  const Align alignment(std::min(unit * lanes, 64U));
  Value* stored = stored_vector(original);
  if (!stored) return build_.CreateAlignedLoad(type, place, alignment);
  if (!is_full(mask))
    stored = build_.CreateSelect(mask, stored, build_.CreateAlignedLoad(type, place, alignment));
  return build_.CreateAlignedStore(stored, place, alignment);
}

/// The mask for the vector that starts `start` elements after lane 0's lowest field. With `exact`, it leaves
/// out the fields that the group does not touch.
Value* wide_memory::group_mask(const group& fields, Value* mask, std::int64_t start, bool exact) {
  const unsigned lanes = values_.lanes;
  SmallVector<int, 64> sources;
  for (std::int64_t element = start; element < start + lanes; ++element) {
    const bool touched =
        !exact || is_contained(make_second_range(fields.members), element % fields.factor + fields.lowest);
    sources.push_back(touched ? static_cast<int>(element / fields.factor) : static_cast<int>(lanes));
  }
  return build_.CreateShuffleVector(mask, Constant::getNullValue(mask->getType()), sources);
}

void wide_memory::emit_group(const group& fields, Value* mask) {
  const std::int64_t lanes = values_.lanes, factor = fields.factor;
  Instruction& leader = *fields.members[0].first;
  Type* element = getLoadStoreType(&leader);
  Type* type = wide_type(element, lanes);
  Value* origin =
      build_.CreateConstGEP1_64(element, values_.kept(*getLoadStorePointerOperand(&leader)), fields.lowest);
  const auto convert = [&](Value* value, Type* to) {
    Type* bits = wide_type(build_.getIntNTy(8 * size_of(leader)), lanes);
    return value->getType() == to
               ? value
               : build_.CreateBitOrPointerCast(build_.CreateBitOrPointerCast(value, bits), to);
  };

  if (isa<StoreInst>(leader)) {
    SmallVector<Value*> columns(factor, PoisonValue::get(type));
    for (const auto& [store, offset] : fields.members)
      columns[offset - fields.lowest] = convert(stored_vector(*store), type);
    Value* rows =
        build_.CreateShuffleVector(concatenateVectors(build_, columns), createInterleaveMask(lanes, factor));
    for (std::int64_t start = 0; start < lanes * factor; start += lanes)
      access(leader, build_.CreateConstGEP1_64(element, origin, start),
             build_.CreateShuffleVector(rows, createSequentialMask(start, lanes, 0)),
             group_mask(fields, mask, start, true));
    return;
  }

  // With all lanes on, what lies between their fields can be read too. The last vector ends at the last
  // field.
  const std::int64_t gap = is_full(mask) ? factor - 1 - (fields.highest - fields.lowest) : 0;
  SmallVector<Value*> pieces;
  for (std::int64_t piece = 0; piece < factor; ++piece) {
    const std::int64_t start = piece * lanes - (piece == factor - 1 ? gap : 0);
    pieces.push_back(access(leader, build_.CreateConstGEP1_64(element, origin, start), nullptr,
                            group_mask(fields, mask, start, !is_full(mask))));
  }
  Value* rows = concatenateVectors(build_, pieces);
  for (const auto& [load, offset] : fields.members) {
    SmallVector<int, 16> positions = createStrideMask(offset - fields.lowest, factor, lanes);
    for (int& position : positions) position += position >= (factor - 1) * lanes ? static_cast<int>(gap) : 0;
    values_.define(*load,
                   convert(build_.CreateShuffleVector(rows, positions), wide_type(load->getType(), lanes)));
  }
}

void wide_memory::emit(Instruction& original, Value* mask) {
  if (auto* move = dyn_cast<CallInst>(&original))
    return emit_row_move(
        values_.k, build_, *move, private_place(*cast<GetElementPtrInst>(move->getArgOperand(0))),
        values_.vector(*move->getArgOperand(1)), values_.vector(*move->getArgOperand(2)), mask);
  Value& pointer = *getLoadStorePointerOperand(&original);
  if (const AllocaInst* variable = values_.shape.interleaved(pointer))
    return values_.define(original, emit_private(original, *variable, mask));

  const value_shape address = values_.shape.of(pointer);
  const std::int64_t size = size_of(original);
  if (address.stride == size)
    return values_.define(original, access(original, values_.kept(pointer), stored_vector(original), mask));
  if (address.stride == -size) {
    Value* stored = stored_vector(original);
    Value* made = access(
        original, build_.CreatePtrAdd(values_.kept(pointer), build_.getInt64(-size * (values_.lanes - 1))),
        stored ? reverse_lanes(build_, stored) : nullptr, reverse_lanes(build_, mask));
    return values_.define(original, stored ? made : reverse_lanes(build_, made));
  }

  if (const auto found = group_of_.find(&original); found != group_of_.end()) {
    const group& fields = groups_[found->second];
    const bool is_store = isa<StoreInst>(original);
    const bool dense =
        SmallSet<std::int64_t, 8>(from_range, make_second_range(fields.members)).size() == fields.factor;
    const bool needs_masks = !is_full(mask) || (is_store && !dense);
    if (fields.factor <= values_.lanes && !values_.leaving &&
        (!needs_masks || values_.k.target.masks_well(size, is_store))) {
      if (&original == (is_store ? fields.members.back() : fields.members.front()).first)
        emit_group(fields, mask);
      return;
    }
  }
  values_.define(original, scattered(original, values_.vector(pointer), mask));
}

} // namespace ferry::compiler
