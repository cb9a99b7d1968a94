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

/// In groups, the `int32_t` at this offset is the point at which the item waits for compiled code, or 0.
inline constexpr std::size_t waiting_offset = 4;

/// An item that waits at point P in host code has a resume number of this plus P, or the negative of that.
inline constexpr std::int32_t first_wait = 1 << 24;

/// The point, or 0 for any other resume number.
constexpr std::int32_t waiting_point(std::int32_t resume_number) {
  const std::int32_t size = resume_number < 0 ? -resume_number : resume_number;
  return size > first_wait ? size - first_wait : 0;
}

/// One thread's view of a launch.
struct cpu_worker {
  const void* closure;
  const void* in; ///< in groups, the shared memory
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

  index_t group[3], group_size[3], group_count[3];
  bool together; ///< all of the group's items wait where the stretch starts, whatever their frames say
};

/// `ferry_run`: runs items from `first` towards `last`, and returns the first one that it did not start.
/// It returns early after a step in which an item suspended.
///
/// In groups it runs the stretch from point `first`, or with 0 from the start. It returns the point at which
/// all of those items now wait, 0 if they have returned, or `parted` if their frames say.
using run_function = index_t (*)(cpu_worker* worker, index_t first, index_t last);

inline constexpr std::int32_t parted = -1;

/// `ferry_resume_exit` and `ferry_resume_safepoint`. The latter may leave the item suspended at an exit.
using resume_function = void (*)(std::byte* frames, index_t slot);

} // namespace ferry::detail
