#pragma once

#include "compiler/gpu/gpu_target.hpp"
#include "compiler/gpu/roots.hpp"

namespace ferry::compiler {

/// How items are spread over threads. The group's size and a thread's `run` of items are in `result.gpu`.
struct gpu_layout {
  Function* step = nullptr;   ///< `step_items` neighbouring items of the interior; null if it gains nothing
  Function* bounds = nullptr; ///< finds the interior of a row; null if all of it is
  unsigned step_items = 1;
  bool has_loops = false;
  bool walks = false; ///< a thread takes many steps in a loop, and is a group by itself

  // In a reduction:
  unsigned lanes = 1;            ///< threads that combine their values by shuffles
  unsigned rounds = 1;           ///< how many runs of items a thread takes
  unsigned rounds_of_totals = 1; ///< how many values it takes in the further grids
};

/// Gives each thread several neighbouring items where they take the same branches, with their instructions
/// side by side and their affine checks gone, so that their accesses merge into 16 bytes.
gpu_layout lay_out_threads(kernel& k, const gpu_target& target, root_table& roots);

} // namespace ferry::compiler
