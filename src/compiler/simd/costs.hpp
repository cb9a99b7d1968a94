#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/widen.hpp"

namespace ferry::compiler {

/// How to spread an item over the vector unit.
struct vector_layout {
  unsigned lanes = 1;
  unsigned vectors = 1; ///< side by side in one step
  unsigned rows = 1;    ///< in one step, where the whole rows are interior
  double cycles = 0;    ///< per item, roughly
  bool has_loops = false;
  bool doubtful = false; ///< the estimate does not show a clear gain over scalar code
};

/// Why scalar code would be better, or nothing. It reads addresses, so it comes before narrowing.
std::string objection_to_lanes(kernel& k, const analyzed_item& scalar);

vector_layout choose_layout(kernel& k, const analyzed_item& scalar);

/// Roughly, per item.
double scalar_cycles(kernel& k, Function& item);

} // namespace ferry::compiler
