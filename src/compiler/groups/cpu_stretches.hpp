#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// A function that runs one item through a stretch. After the item's parameters it takes whether the group is
/// `together`, and then the values that the group keeps once.
struct cpu_stretch {
  unsigned point;
  Function* item;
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
Function* for_waiting_items(const kernel& k, const cpu_stretch& one, unsigned together_position);

} // namespace ferry::compiler
