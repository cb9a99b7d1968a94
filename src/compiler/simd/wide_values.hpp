#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/lanes.hpp"
#include "compiler/simd/shapes.hpp"

namespace ferry::compiler {

/// The values of a widened item. A uniform or strided value is kept as a scalar, that of lane 0.
class wide_values {
public:
  wide_values(kernel& k, const shapes& values, unsigned lanes);

  void define(const Value& original, Value* widened) { values_[&original] = widened; }

  /// The value as it is kept: a scalar or a vector, by its shape.
  Value* kept(Value& original) const { return values_.lookup_or(&original, &original); }
  Value* vector(Value& original);
  Type* kept_type(const Value& original) const;

  /// Emits an instruction that is no phi, terminator or plain memory access, for the lanes of `mask`.
  void emit(Instruction& original, Value* mask);

  Value* emit_for_each_lane(Instruction& original, Value* mask);

  kernel& k;
  const shapes& shape;
  const unsigned lanes;
  IRBuilder<> build;
  bool leaving = false; ///< the code being emitted is that by which lanes suspend

private:
  Value* emit_scalar(Instruction& original);
  Value* emit_vector(Instruction& original, Value* mask);
  Value* emit_call(CallInst& original, Value* mask);
  Value* emit_division(BinaryOperator& original, Value* mask);
  Value* divide_as_reals(Value* dividend, Value* divisor, Type* real, bool is_signed);
  Value* divide_wide(Value* dividend, Value* divisor, Value* mask, bool is_signed);

  DenseMap<const Value*, Value*> values_;
};

} // namespace ferry::compiler
