#include "compiler/opencl/spirv_binary.hpp"

#include "compiler/gpu/portable_ir.hpp"

#include <cstring>

namespace ferry::compiler::opencl::spirv {

words with_text(words before, StringRef text, ArrayRef<word> after) {
  const std::size_t start = before.size();
  before.resize(start + text.size() / sizeof(word) + 1);
  std::memcpy(&before[start], text.data(), text.size());
  append_range(before, after);
  return before;
}

word storage_of(const Type* pointer) {
  switch (pointer->getPointerAddressSpace()) {
  case global_space: return storage_class::cross_workgroup;
  case constant_space: return storage_class::uniform_constant;
  case shared_space: return storage_class::workgroup;
  default: return storage_class::function;
  }
}

void binary::add(section where, op code, ArrayRef<word> operands) {
  std::vector<word>& out = sections_[std::size_t(where)];
  out.push_back(word(operands.size() + 1) << 16 | word(code));
  append_range(out, operands);
}

void binary::require(word capability) {
  if (capabilities_.insert(capability).second) add(section::capabilities, op::capability, capability);
}

id binary::define(op code, id type, ArrayRef<word> operands) {
  words key{word(code), type};
  append_range(key, operands);
  id& result = defined_[key];
  if (result == 0) {
    result = fresh();
    words all = type == 0 ? words{result} : words{type, result};
    append_range(all, operands);
    add(section::definitions, code, all);
  }
  return result;
}

id binary::type(const Type* type) {
  if (type->isVoidTy()) return define(op::type_void, 0, {});
  if (type->isIntegerTy(1)) return define(op::type_bool, 0, {});
  if (type->isPointerTy())
    return pointer_type(storage_of(type), this->type(Type::getInt8Ty(type->getContext())));
  if (type->isArrayTy())
    return define(op::type_array, 0,
                  {this->type(type->getArrayElementType()), number(type->getArrayNumElements())});
  if (const auto* vector = dyn_cast<FixedVectorType>(type)) {
    if (vector->getNumElements() > 4) require(capability::vector16);
    return define(op::type_vector, 0, {this->type(vector->getElementType()), vector->getNumElements()});
  }
  if (type->isFunctionTy()) {
    words parts;
    for (const Type* part : type->subtypes()) parts.push_back(this->type(part));
    return define(op::type_function, 0, parts);
  }
  const word bits = type->getScalarSizeInBits();
  if (type->isDoubleTy()) require(capability::float64);
  if (type->isFloatingPointTy()) return define(op::type_float, 0, bits);
  if (bits != 32) require(bits == 8 ? capability::int8 : bits == 16 ? capability::int16 : capability::int64);
  return define(op::type_int, 0, {bits, 0});
}

id binary::constant(const Constant& value) {
  const id kind = type(value.getType());
  if (const auto* vector = dyn_cast<FixedVectorType>(value.getType())) {
    words elements;
    for (unsigned k = 0; k < vector->getNumElements(); ++k)
      elements.push_back(constant(*value.getAggregateElement(k)));
    return define(op::constant_composite, kind, elements);
  }
  if (isa<ConstantPointerNull>(value)) return define(op::constant_null, kind, {});
  if (value.getType()->isIntegerTy(1))
    return define(value.isOneValue() ? op::constant_true : op::constant_false, kind, {});

  const auto* real = dyn_cast<ConstantFP>(&value);
  const APInt bits = real ? real->getValue().bitcastToAPInt() : cast<ConstantInt>(value).getValue();
  words halves{Lo_32(bits.getZExtValue())};
  if (bits.getBitWidth() > 32) halves.push_back(Hi_32(bits.getZExtValue()));
  return define(op::constant, kind, halves);
}

std::string binary::bytes() const {
  std::vector<word> all{magic_number, version, 0, bound_, 0};
  for (const std::vector<word>& part : sections_) append_range(all, part);
  return {reinterpret_cast<const char*>(all.data()), all.size() * sizeof(word)};
}

} // namespace ferry::compiler::opencl::spirv
