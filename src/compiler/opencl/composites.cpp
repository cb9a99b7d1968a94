#include "compiler/opencl/legalize.hpp"
#include "compiler/opencl/splitter.hpp"

#include <numeric>

namespace ferry::compiler::opencl {
namespace {

unsigned count_of(const Type* composite) {
  if (const auto* vector = dyn_cast<FixedVectorType>(composite)) return vector->getNumElements();
  return composite->isStructTy() ? composite->getStructNumElements() : composite->getArrayNumElements();
}

Type* member_of(Type* composite, unsigned k) { return GetElementPtrInst::getTypeAtIndex(composite, k); }

/// Whether OpenCL loads and stores it whole.
bool is_plain_vector(const Type* type) {
  return type->isVectorTy() && is_plain_number(type->getScalarType()) &&
         is_contained({2U, 4U, 8U, 16U}, count_of(type));
}

/// Whether its elements share bytes.
bool is_packed_vector(const Type* type) { return type->isVectorTy() && type->getScalarSizeInBits() % 8 != 0; }

class composite_splitter final : public splitter {
public:
  explicit composite_splitter(Function& function) : splitter(function), layout_(function.getDataLayout()) {}

private:
  bool is_split(Type* type) const override { return type->isVectorTy() || type->isAggregateType(); }

  bool is_left_alone(const Instruction& instruction) const override {
    return isa<AtomicCmpXchgInst>(instruction) ||
           (isa<ExtractValueInst>(instruction) && isa<AtomicCmpXchgInst>(instruction.getOperand(0)));
  }

  parts split_constant(Constant& constant) override {
    parts result;
    for (unsigned k = 0; k < count_of(constant.getType()); ++k) {
      Constant* member = constant.getAggregateElement(k);
      if (!member) throw beyond_device("a vector that is made from an address");
      result.append(parts_of(member));
    }
    return result;
  }

  parts split(Instruction& instruction) override {
    Value* first = instruction.getOperand(0);
    Type* type = instruction.getType();
    parts result;
    switch (instruction.getOpcode()) {
    case Instruction::Load: load(cast<LoadInst>(instruction), type, 0, result); return result;
    case Instruction::Store:
      store(cast<StoreInst>(instruction), first->getType(), 0, parts_of(first));
      return {};
    case Instruction::BitCast: return reinterpret(parts_of(first), type);
    case Instruction::ExtractValue: {
      const unsigned start = position(first->getType(), cast<ExtractValueInst>(instruction).getIndices());
      return parts(ArrayRef(parts_of(first)).slice(start, zeros(type).size()));
    }
    case Instruction::InsertValue:
      result = parts_of(first);
      copy(parts_of(instruction.getOperand(1)),
           result.begin() + position(type, cast<InsertValueInst>(instruction).getIndices()));
      return result;
    case Instruction::ExtractElement:
      for (auto [k, element] : enumerate(parts_of(first)))
        result = {k == 0 ? element : choose(instruction.getOperand(1), k, element, result[0])};
      return result;
    case Instruction::InsertElement:
      for (auto [k, element] : enumerate(parts_of(first)))
        result.push_back(choose(instruction.getOperand(2), k, instruction.getOperand(1), element));
      return result;
    case Instruction::ShuffleVector: {
      parts both = parts_of(first);
      both.append(parts_of(instruction.getOperand(1)));
      for (const int k : cast<ShuffleVectorInst>(instruction).getShuffleMask())
        result.push_back(both[std::max(k, 0)]);
      return result;
    }
    default: return element_by_element(instruction);
    }
  }

  /// `index == k ? yes : no`
  Value* choose(Value* index, std::uint64_t k, Value* yes, Value* no) {
    if (const auto* known = dyn_cast<ConstantInt>(index)) return known->equalsInt(k) ? yes : no;
    return build.CreateSelect(
        build.CreateICmpEQ(build.CreateZExtOrTrunc(index, build.getInt32Ty()), build.getInt32(k)), yes, no);
  }

  /// The number of parts before a member.
  unsigned position(Type* type, ArrayRef<unsigned> path) {
    unsigned before = 0;
    for (const unsigned index : path) {
      for (unsigned k = 0; k < index; ++k) before += zeros(member_of(type, k)).size();
      type = member_of(type, index);
    }
    return before;
  }

  parts element_by_element(Instruction& instruction) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (!instruction.getType()->isVectorTy() || (call && !builtin_for(*call))) give_up(instruction);
    Type* element = instruction.getType()->getScalarType();
    parts result;
    for (unsigned k = 0; k < count_of(instruction.getType()); ++k) {
      parts operands;
      for (Value* operand : call ? call->args() : instruction.operands())
        operands.push_back(is_split(operand->getType()) ? parts_of(operand)[k] : operand);
      if (call) {
        result.push_back(build.CreateIntrinsic(element, call->getIntrinsicID(), operands));
        continue;
      }
      Instruction* scalar = instruction.clone();
      scalar->mutateType(element);
      for (auto [use, operand] : zip_equal(scalar->operands(), operands)) use = operand;
      result.push_back(build.Insert(scalar));
    }
    return result;
  }

  /// Elements of different sizes go by way of an integer that is as wide as the larger.
  parts reinterpret(ArrayRef<Value*> from, Type* type) {
    Type* element = type->getScalarType();
    const unsigned old_bits = from[0]->getType()->getScalarSizeInBits(),
                   new_bits = element->getScalarSizeInBits();
    const unsigned bits = std::lcm(old_bits, new_bits);
    parts result;
    for (; !from.empty(); from = from.drop_front(bits / old_bits)) {
      Value* joined = build.getIntN(bits, 0);
      for (unsigned k = 0; k < bits / old_bits; ++k) {
        Value* piece =
            build.CreateZExt(build.CreateBitCast(from[k], build.getIntNTy(old_bits)), joined->getType());
        joined = k == 0 ? piece : build.CreateOr(joined, build.CreateShl(piece, k * old_bits));
      }
      for (unsigned shift = 0; shift < bits; shift += new_bits)
        result.push_back(build.CreateBitCast(
            build.CreateTrunc(build.CreateLShr(joined, shift), build.getIntNTy(new_bits)), element));
    }
    return result;
  }

  std::uint64_t offset_of(Type* composite, unsigned k) const {
    if (auto* record = dyn_cast<StructType>(composite))
      return layout_.getStructLayout(record)->getElementOffset(k);
    Type* member = member_of(composite, k);
    return k *
           (composite->isVectorTy() ? layout_.getTypeStoreSize(member) : layout_.getTypeAllocSize(member));
  }

  Type* integer_like(Type* vector) { return build.getIntNTy(vector->getPrimitiveSizeInBits()); }

  void load(LoadInst& access, Type* type, std::uint64_t offset, parts& result) {
    if (!is_split(type)) {
      result.push_back(load_part(access, type, offset));
    } else if (is_plain_vector(type)) {
      Value* whole = load_part(access, type, offset);
      for (unsigned k = 0; k < count_of(type); ++k)
        result.push_back(build.CreateExtractElement(whole, build.getInt32(k)));
    } else if (is_packed_vector(type)) {
      result.append(reinterpret(load_part(access, integer_like(type), offset), type));
    } else {
      for (unsigned k = 0; k < count_of(type); ++k)
        load(access, member_of(type, k), offset + offset_of(type, k), result);
    }
  }

  void store(StoreInst& access, Type* type, std::uint64_t offset, ArrayRef<Value*> values) {
    if (!is_split(type)) {
      store_part(access, values[0], offset);
    } else if (is_plain_vector(type)) {
      Value* whole = Constant::getNullValue(type);
      for (auto [k, value] : enumerate(values))
        whole = build.CreateInsertElement(whole, value, build.getInt32(k));
      store_part(access, whole, offset);
    } else if (is_packed_vector(type)) {
      store_part(access, reinterpret(values, integer_like(type))[0], offset);
    } else {
      for (unsigned k = 0; k < count_of(type); ++k) {
        const std::size_t size = zeros(member_of(type, k)).size();
        store(access, member_of(type, k), offset + offset_of(type, k), values.take_front(size));
        values = values.drop_front(size);
      }
    }
  }

  const DataLayout& layout_;
};

} // namespace

void split_composites(Function& function) { composite_splitter(function).run(); }

} // namespace ferry::compiler::opencl
