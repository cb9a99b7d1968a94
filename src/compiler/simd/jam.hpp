#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// How a parameter changes from one copy to the next: by `step`, or with `per_row` by that for each item of a
/// row.
struct jam_step {
  parameter changed;
  std::int64_t step;
  bool per_row = false;
};

/// Whether all copies would take the same branches.
bool can_jam(const Function& wide, ArrayRef<jam_step> steps);

/// Makes a widened function do the work of `copies` calls, with their instructions side by side. Independent
/// vectors hide each other's latency, and what the copies have in common is done once.
void jam(Function& wide, ArrayRef<jam_step> steps, unsigned copies);

} // namespace ferry::compiler
