#pragma once

#include "compiler/simd/widen.hpp"

namespace ferry::compiler {

/// The functions through which the CPU driver runs items. Each has the item's parameters.
struct item_versions {
  Function* bounds = nullptr; ///< finds the interior of a row; null if all of it is
  Function* step = nullptr;   ///< `result.step` items of the interior
  Function* rows = nullptr;   ///< that many in each of `result.rows` rows
  Function* part = nullptr;   ///< up to `result.lanes` items of the interior
  Function* border = nullptr; ///< up to `border_lanes` items anywhere
  Function* single = nullptr; ///< one item anywhere
  Function* phase = nullptr;  ///< see `build_store_phase`
  Function* fold = nullptr;   ///< see `fold_step`
  unsigned border_lanes = 1;
  bool streams = false; ///< some stores need a fence before other threads read them
};

/// Prepares and narrows a copy of `item`. Gives null, and says why in `obstacle`, if it cannot be widened.
std::unique_ptr<analyzed_item> analyze_for_lanes(kernel& k, Function& item, std::string& obstacle);

Function* widen_and_tidy(kernel& k, const analyzed_item& scalar, unsigned lanes, bool masked, StringRef name);

/// Vectorizes the item, or notes why it runs scalar.
item_versions make_versions(kernel& k);

} // namespace ferry::compiler
