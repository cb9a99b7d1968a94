#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// `void (frame, i64 key)`: publishes the frame of an item that has stopped; see `library/gpu_driver.cpp`.
inline constexpr const char* report_hook = "ferry_report";

/// Replaces the item's meeting points by barriers, shuffles and ballots that all threads reach.
///
/// A thread whose item has returned or stopped skips stretches, and stays in step until the group leaves.
/// Where items may part, they vote for their next point, and a split vote is an exit. After an item has
/// stopped, its group leaves at the next barrier. `lanes` is that of the target. Runs once accesses are
/// placed, since values then hold no pointers.
void lower_meetings(kernel& k, unsigned lanes);

} // namespace ferry::compiler
