// The calls of <ferry/detail/group_calls.hpp>, on their way to the forms that the other passes know.
#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// `i64 (i32 point, i32 value, i32 lane)`: the item waits at a meeting point. Only a warp's own shuffle and
/// ballot use the operands and give a result. LLVM neither copies nor merges these calls.
inline constexpr const char* meet_function = "ferry.meet";

/// Questions that `settle_groups` answers: `i1 ()` and `i1 (ptr)`.
inline constexpr const char *returned_function = "ferry.returned", *zeros_read_function = "ferry.zeros_read";

/// On the unwind point that follows a meeting point.
inline constexpr const char* after_meeting_attribute = "ferry-after-meeting";

/// Whether it is a call that works only once it is in the item itself.
bool is_group_call(const Value& value);

/// Puts in the device's lanes, and sizes the frames for a whole group. Runs before inlining.
void prepare_groups(kernel& k);

/// Numbers the meeting points, and lays out shared memory. Runs after inlining and before exits, so that host
/// code and compiled code agree on both.
void lower_group_calls(kernel& k);

/// Declares a function that only the passes for groups call. It throws nothing, and needs no host.
Function* declare_marker(Module& module, StringRef name, Type* result, ArrayRef<Type*> parameters,
                         MemoryEffects effects);

/// Emits a call of `meet_function`, with zeros for the operands that are not given.
CallInst* call_meeting(IRBuilderBase& build, unsigned point, ArrayRef<Value*> operands);

inline bool is_meeting(const Value& value) { return calls(value, meet_function); }
inline bool has_meeting(const BasicBlock& block) { return any_of(block, is_meeting); }

} // namespace ferry::compiler
