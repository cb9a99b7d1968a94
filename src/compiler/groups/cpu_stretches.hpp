#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// A function that runs one item through a stretch. After the item's parameters it takes whether the group is
/// `together`, and then the values that the group keeps once.
struct cpu_stretch {
  unsigned point;
  /// If the stretch has a branch that decides where it ends and that the parameters decide, there is one
  /// function for each side, so that neither has the other's checks. `choice` then says whether the first
  /// runs.
  SmallVector<Function*, 2> sides;
  Function* choice = nullptr;
  std::optional<std::int32_t> next; ///< what `run_function` returns; otherwise the frames' header has it
};

/// Where in the frames' header a stretch leaves the next point, an `int32_t`.
inline constexpr std::uint64_t next_point_offset = 4;

struct cpu_stretches {
  SmallVector<cpu_stretch> all;
  SmallVector<std::uint64_t> kept_once; ///< offsets in the frame
  bool may_be_apart = false;            ///< a stretch may have to run for only some items
};

/// Cuts the item at its meeting points. What it needs afterwards goes to its frame.
cpu_stretches cut_for_cpu(kernel& k);

/// A copy that does nothing for an item that does not wait at its start.
Function* for_waiting_items(const kernel& k, Function& side, unsigned point, unsigned together_position);

} // namespace ferry::compiler
