// On the host, indexing an array first brings its elements home. Compiled code leaves that to the launch.
#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Whether it is a call of `ferry::detail::reach`.
bool is_reach(const Value& value);

/// Turns guards into plain handles. Drops each `reach`, unless host code may find an array away.
void simplify_guards(kernel& k);

/// Drops each `reach` of a captured array. Any other, as of a global array, becomes an exit that is taken if
/// the array is away. Runs after inlining.
void settle_reaches(kernel& k);

} // namespace ferry::compiler
