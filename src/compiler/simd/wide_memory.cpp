#include "compiler/simd/wide_memory.hpp"

#include "compiler/passes/private_memory.hpp"
#include "compiler/simd/row_walks.hpp"

#include <llvm/ADT/SmallSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

#include <map>

namespace ferry::compiler {
namespace {

constexpr std::int64_t max_factor = 8; ///< past this, a gather moves less

std::int64_t size_of(const Instruction& access) {
  return static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)));
}

/// Whether the alias scopes that `bind_captures` gave show that the two touch different memory.
bool known_apart(const Instruction& first, const Instruction& second) {
  const MDNode* own = first.getMetadata(LLVMContext::MD_alias_scope);
  const MDNode* apart = second.getMetadata(LLVMContext::MD_noalias);
  return own && apart && own->getNumOperands() > 0 && all_of(own->operands(), [&](const MDOperand& scope) {
           return is_contained(apart->operands(), scope.get());
         });
}

/// `offsets`, with sums and constant multiples in the indices taken apart too.
struct linear_address {
  explicit linear_address(Instruction& access) {
    const offsets parts(address_of(access));
    base = parts.base;
    constant = parts.constant.getZExtValue();
    for (const auto& [index, factor] : parts.terms) add(index, factor.getZExtValue(), 0);
  }

  void add(Value* index, std::uint64_t factor, unsigned depth) {
    auto* operation = dyn_cast<BinaryOperator>(index);
    const auto* number = dyn_cast<ConstantInt>(index);
    const auto* by = operation ? dyn_cast<ConstantInt>(operation->getOperand(1)) : nullptr;
    const auto* disjoint = dyn_cast<PossiblyDisjointInst>(index);
    if (number) {
      constant += factor * number->getSExtValue();
    } else if (!operation || !index->getType()->isIntegerTy(64) || depth > 6) {
      terms[index] += factor;
    } else if (operation->getOpcode() == Instruction::Add || (disjoint && disjoint->isDisjoint())) {
      for (Value* operand : operation->operands()) add(operand, factor, depth + 1);
    } else if (by && operation->getOpcode() == Instruction::Mul) {
      add(operation->getOperand(0), factor * by->getZExtValue(), depth + 1);
    } else if (by && operation->getOpcode() == Instruction::Shl) {
      add(operation->getOperand(0), factor << by->getZExtValue() % 64, depth + 1);
    } else {
      terms[operation] += factor;
    }
  }

  Value* base;
  std::map<Value*, std::uint64_t> terms;
  std::uint64_t constant = 0;
};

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

void wide_memory::find_groups(BasicBlock& block) {
  groups_.clear();
  group_of_.clear();
  // A group's loads move up to its first, and its stores down to its last. So a load group ends at any store,
  // and a store group at any other access that may touch the same memory.
  SmallVector<std::pair<unsigned, linear_address>, 4> open;
  for (Instruction& access : block) {
    if (!access.mayReadOrWriteMemory()) continue;
    const value_shape address =
        is_plain_access(access) ? values_.shape.of(*getLoadStorePointerOperand(&access)) : value_shape{};
    const std::int64_t size = is_plain_access(access) ? size_of(access) : 1, factor = address.stride / size;
    const bool strided = address.stride % size == 0 && factor >= 2 && factor <= max_factor &&
                         !values_.shape.interleaved(*getLoadStorePointerOperand(&access));
    std::optional<unsigned> joined;
    if (strided) {
      const linear_address own(access);
      for (const auto& [index, first] : open) {
        group& fields = groups_[index];
        const Instruction& leader = *fields.members[0].first;
        const auto distance = static_cast<std::int64_t>(own.constant - first.constant),
                   offset = distance / size;
        if (joined || leader.getOpcode() != access.getOpcode() || size_of(leader) != size ||
            fields.factor != factor || own.base != first.base || own.terms != first.terms ||
            distance % size != 0 ||
            std::max(fields.highest, offset) - std::min(fields.lowest, offset) >= factor)
          continue;
        fields.members.emplace_back(&access, offset);
        fields.lowest = std::min(fields.lowest, offset);
        fields.highest = std::max(fields.highest, offset);
        joined = index;
      }
      if (!joined) {
        joined = groups_.size();
        groups_.push_back({{{&access, 0}}, static_cast<unsigned>(factor), 0, 0});
        open.emplace_back(*joined, own);
      }
      group_of_[&access] = *joined;
    }
    erase_if(open, [&](const auto& entry) {
      const Instruction& leader = *groups_[entry.first].members[0].first;
      return entry.first != joined && (access.mayWriteToMemory() || leader.mayWriteToMemory()) &&
             !known_apart(leader, access);
    });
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
  if (!values_.leaving) values_.k.note(values_.k.where(original) + (stored ? ": a scatter" : ": a gather"));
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
