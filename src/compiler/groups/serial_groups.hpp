#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Makes one thread do the work of a whole group, with a loop over the group's threads from each barrier to
/// the next. It is for OpenCL drivers that run on a CPU: PoCL 3 and 7 would do the same, and give wrong
/// results or hang for barriers under branches. Runs on the finished entry, where all threads reach each
/// barrier.
void serialize_group(kernel& k, Function& entry);

} // namespace ferry::compiler
