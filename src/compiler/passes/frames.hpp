// What every kind of suspending needs: fields in the item's frame, and the values that live across a point.
#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

namespace ferry::compiler {

inline constexpr std::uint64_t resume_number_size = sizeof(std::int32_t);

/// Makes room in the frame, and returns the offset.
std::uint64_t add_field(kernel& k, std::uint64_t size, Align alignment);

/// The address of `size` bytes at `offset` in the frame of the item that `build` is emitting. With a size of
/// 0, it is the same for all items.
Value* frame_field(const kernel& k, IRBuilderBase& build, std::uint64_t offset, std::uint64_t size);

/// Makes room for a variable that will live in the frame, and returns the offset.
std::uint64_t add_field(kernel& k, const AllocaInst& variable);

/// Replaces the variable by that field.
void pin_in_frame(const kernel& k, AllocaInst& variable, std::uint64_t offset);

/// For each of `blocks`, the instructions and the parameters from `first` on that are live at its start.
DenseMap<const BasicBlock*, SmallVector<Value*>> live_values(Function& function, const block_set& blocks,
                                                             unsigned first_parameter);

using definition = std::pair<BasicBlock*, Value*>;

/// Gives a value further definitions, in blocks that do not use it, and makes each use take the one that
/// reaches it.
void add_definitions(Instruction& value, ArrayRef<definition> definitions);

} // namespace ferry::compiler
