#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// `i1 (i64 work)`: whether the items in flight must suspend. The same in all lanes. `work` is about the
/// number of instructions since the last call; the target looks at the launch's signal once enough have added
/// up.
inline constexpr const char* safepoint_function = "ferry.safepoint";

/// Makes loops with no small bound suspend when their launch is stopping, or when a neighbouring item has
/// exited and must be finished first. The continuation is `ferry_resume_safepoint`.
/// On a GPU the item just ends there.
/// Runs after unrolling, and before the item is copied into versions, which all share that continuation.
void insert_safepoints(kernel& k);

/// Makes vector code return at its safepoints, and write no frame there. That is right only if it has no
/// exit: then a safepoint is taken only by items that must stop, and those are never resumed.
void abandon_at_safepoints(Function& wide);

/// Makes host code end there if its item must stop, by unwinding if `before` is an unwind point.
void leave_if_stopped(Instruction& before);

/// Makes all scalar host code in the module, which cannot suspend, ask the runtime whether to stop.
void insert_host_polls(kernel& k);

} // namespace ferry::compiler
