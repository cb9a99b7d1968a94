// What groups are built from. The compiler knows these by name, and replaces their calls.
#pragma once

#include <ferry/detail/export.hpp>
#include <ferry/shape.hpp>

#include <cstdint>

namespace ferry::detail {

/// What the stage of a group kernel gets as its input. Each member is z, y, x.
struct group_position {
  index_t local[3], group[3], size[3], count[3];
};

/// The lanes of a device that has no warps.
inline constexpr int emulated_lanes = 32;

/// Stands for the elements' address in a failed check on shared memory.
inline constexpr std::uintptr_t shared_memory_mark = 1;

/// Lane operations and collectives each have memory of their own, since they may overlap in time.
enum class scratch_kind : int { lanes, group };

extern "C" {
/// Throws only to unwind an item whose group has stopped.
FERRY_API void ferry_barrier();

/// The lanes of the device's warps, or 0 if it has none.
FERRY_API int ferry_warp_lanes() noexcept;

/// With warps only.
FERRY_API std::uint32_t ferry_lane_shuffle(std::uint32_t value, int lane);
FERRY_API std::uint64_t ferry_lane_ballot(std::uint32_t vote);

/// A barrier in a warp, or else among `emulated_lanes` neighbouring items.
FERRY_API void ferry_lane_barrier();

/// Memory of the group, which is not filled. Each call in the code has its own.
FERRY_API void* ferry_shared(index_t count, index_t element_size, index_t alignment);

/// Memory that all calls of one kind share. Both sizes are constants, in bytes.
FERRY_API void* ferry_scratch(scratch_kind kind, index_t per_item, index_t beside);

// Each gives false only if the compiler has proved it.
FERRY_API bool ferry_is_in_loop();
FERRY_API bool ferry_some_have_returned();
FERRY_API bool ferry_zeros_are_read(const void* shared);
}

} // namespace ferry::detail
