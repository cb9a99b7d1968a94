#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

struct interior {
  Function* item;
  Function* bounds = nullptr; ///< see `assumptions::build_bounds`; null if every item is inside
  bool wide_borders = false;
  bool segmented = false;
};

/// A copy of the item for the stretch of each row where its affine checks pass, and where its `clamp`, `%`
/// and
/// `?:` of edge handling go one way; all of those fold away. Which way that is comes from evaluating them in
/// the middle of the launch. A poor guess costs speed only, since the stretch is computed exactly for each
/// row. Runs before widening, so that the interior gets plain vector loads.
interior split_interior(kernel& k);

/// A copy of the item that holds everywhere, with its indices in the same affine 64-bit form.
Function* affine_copy(kernel& k);

/// Marks a function that computes a division that is the same throughout a row. It is harmless for any
/// operands, so that LLVM hoists its calls, and is inlined afterwards.
inline constexpr const char* row_division_attribute = "ferry-row-division";

} // namespace ferry::compiler
