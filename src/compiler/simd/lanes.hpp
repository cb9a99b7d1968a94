#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// A vector of `lanes` values of `type`; for a struct, a struct of such vectors.
Type* wide_type(Type* type, unsigned lanes);

Value* broadcast(IRBuilderBase& build, Value* scalar, unsigned lanes);

/// The vector 0, step, 2 * step, ...
Constant* lane_steps(Type* type, unsigned lanes, std::int64_t step);

inline bool is_full(const Value* mask) {
  const auto* constant = dyn_cast<Constant>(mask);
  return constant && constant->isAllOnesValue();
}

Value* reverse_lanes(IRBuilderBase& build, Value* vector);

/// Whether any lane is set. It stays a call until vectors are jammed, which combines the copies.
Value* any_lane(IRBuilderBase& build, Value* mask);
bool is_any_lane(const Instruction& instruction);

/// Emits `rare()` behind a test that some lane of `mask` is set. Gives its value, or else `usual`.
Value* when_any_lane(IRBuilderBase& build, Value* mask, Value* usual, function_ref<Value*()> rare);

/// `mask ? chosen : otherwise`, for structs too.
Value* blend(IRBuilderBase& build, Value* mask, Value* chosen, Value* otherwise);

/// Emits a call that runs a copy of `model` for each lane of `mask`, in order. An operand of its wide type
/// gives each lane its own value.
Value* for_each_lane(IRBuilderBase& build, const Instruction& model, ArrayRef<Value*> operands, Value* mask);

} // namespace ferry::compiler
