#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Ends a block that has written its item's frame. It is followed by `unreachable`.
inline constexpr const char* leave_function = "ferry.leave";

struct suspend_point {
  BasicBlock* from;
  BasicBlock* to;
  std::int32_t resume_number;
};

/// Makes the item suspend on each of these edges: it writes its live values and the resume number to its
/// frame, and leaves. Returns the continuation, `void name(frames, slot)`, which goes on from such a frame.
///
/// Frames are written by ordinary stores, which any target compiles; `cpu_abi.hpp` gives their layout.
/// Private memory is copied, and pointers into it are saved as offsets. A variable whose address has escaped
/// cannot move, so it lives in the frame from the start.
Function* suspend_at(kernel& k, ArrayRef<suspend_point> points, StringRef name);

/// Makes a GPU's item leave before `end`, which is `unreachable`, and save nothing but a resume number other
/// than 0. It cannot be resumed.
void give_up(const kernel& k, Instruction& end, std::int32_t resume_number);
void give_up_at(const kernel& k, const suspend_point& point);

/// Only host code unwinds. Compiled code that must stop suspends.
void remove_unwind_points(Function& item);

/// Makes scalar code return after it has written its frame.
void return_on_leave(Function& function);

} // namespace ferry::compiler
