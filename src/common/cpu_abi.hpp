// How the CPU back end and compiled code call each other.
#pragma once

#include <ferry/shape.hpp>

namespace ferry::detail {

/// Frames are stored by column, so that lanes, or a GPU's threads, write one value side by side. In a buffer
/// of `capacity` frames, the value of `size` bytes at `offset` in frame `slot` is at
///
///   frame_header + offset * capacity + slot * size
///
/// Offset 0 holds the resume number, an `int32_t`: 0 for none, positive for an exit, negative for a
/// safepoint. The header starts with an `int32_t` that is nonzero once any frame is written.
inline constexpr std::size_t frame_header = 64;

/// Where in the header an item that runs wholly as host code counts its first exit, in a `uint64_t`.
inline constexpr std::size_t exit_count_offset = 8;

/// On the CPU the items in flight are those of one step.
inline constexpr std::size_t cpu_frame_capacity = 256;

/// One thread's view of a launch.
struct cpu_worker {
  const void* closure;
  const void* in;
  std::byte* out;
  index_t out_origin; ///< the item whose result goes to `out[0]`
  /// With `folded_levels` L, a step's items give one value for every 2^L, and 2^L steps' values are folded
  /// again, into `out`. Each of those two stages collects its input in `staging` until it is all there. If
  /// its last item suspends, the next call of `ferry_run` folds it.
  std::byte* staging[2];
  bool staged;
  index_t extents[3]; ///< z, y, x
  std::byte* frames;
  const index_t* limit; ///< items from this one on must stop; read atomically
  index_t position;     ///< what safepoints compare with `*limit`
  index_t item;         ///< set by compiled code: the first item of the current step
  index_t border_items; ///< counted by compiled code: items that ran scalar outside the interior
};

/// `ferry_run`: runs items from `first` towards `last`, and returns the first one that it did not start.
/// It returns early after a step in which an item suspended.
using run_function = index_t (*)(cpu_worker* worker, index_t first, index_t last);

/// `ferry_resume_exit` and `ferry_resume_safepoint`. The latter may leave the item suspended at an exit.
using resume_function = void (*)(std::byte* frames, index_t slot);

} // namespace ferry::detail
