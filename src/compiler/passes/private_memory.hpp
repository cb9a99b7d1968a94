#pragma once

#include "compiler/ir_tools.hpp"

#include <llvm/ADT/SetVector.h>

namespace ferry::compiler {

/// In bytes, rounded up to the alignment.
std::uint64_t private_size(const AllocaInst& variable);

/// The pointers into one private variable, and the instructions that use them.
class private_memory {
public:
  explicit private_memory(AllocaInst& variable);

  /// Whether its address is only offset, compared and accessed, so that the variable can move or change
  /// layout.
  bool movable() const { return movable_; }

  bool contains(const Value* pointer) const { return pointers_.contains(const_cast<Value*>(pointer)); }
  ArrayRef<Value*> pointers() const { return pointers_.getArrayRef(); }

  /// Loads, stores and memory intrinsics.
  ArrayRef<Instruction*> accesses() const { return accesses_.getArrayRef(); }

  /// Computes, where `pointer` is defined, its distance in bytes from the start of the variable.
  Value* offset_of(Value* pointer);

  AllocaInst& variable;
  std::uint64_t size; ///< in bytes, not rounded

private:
  SetVector<Value*> pointers_;
  SetVector<Instruction*> accesses_;
  DenseMap<Value*, Value*> offsets_;
  bool movable_ = true;
};

} // namespace ferry::compiler
