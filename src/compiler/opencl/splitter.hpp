#pragma once

#include "compiler/ir_tools.hpp"

namespace ferry::compiler::opencl {

using parts = SmallVector<Value*, 4>;

/// Replaces each value of certain types by several simpler ones. A value of any other type is its own only
/// part. It handles phis, freezes and selects by one condition.
class splitter {
public:
  explicit splitter(Function& function) : build(function.getContext()), function_(function) {}
  void run();

protected:
  ~splitter() = default;

  virtual bool is_split(Type* type) const = 0;
  virtual parts split_constant(Constant& constant) = 0;

  /// Emits the parts of the result, given an instruction that makes or uses a split value.
  virtual parts split(Instruction& instruction) = 0;

  virtual bool is_left_alone(const Instruction&) const { return false; }

  parts parts_of(Value* value);
  parts zeros(Type* type) { return parts_of(Constant::getNullValue(type)); }

  /// Part of what `access` loads or stores, at a byte offset.
  Value* load_part(LoadInst& access, Type* type, std::uint64_t offset);
  void store_part(StoreInst& access, Value* value, std::uint64_t offset);

  IRBuilder<> build;

private:
  parts split_any(Instruction& instruction);
  Value* advance(Value* address, std::uint64_t offset);

  Function& function_;
  DenseMap<Value*, parts> parts_;
};

} // namespace ferry::compiler::opencl
