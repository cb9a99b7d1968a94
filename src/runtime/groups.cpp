#include "runtime/groups.hpp"

#include "runtime/item.hpp"
#include "runtime/text.hpp"

#include <ferry/detail/group_calls.hpp>
#include <ferry/error.hpp>

#include <algorithm>

namespace ferry::detail {
namespace {

/// Groups of 256 items reach full occupancy on every GPU, and rows of 32 fill a warp or a few vectors.
constexpr std::array<index_t, 3> automatic_sizes[] = {{1, 1, 256}, {1, 8, 32}, {2, 4, 32}};

/// So that a core that is late can leave some to the others.
constexpr index_t groups_per_unit = 8;

void set_extents(command& ready) {
  const kernel& work = ready.work;
  const index_t counts[] = {count_items(work.operation, ready.groups.data(), 3), ready.items_of_group()};
  ready.count = count_items(work.operation, counts, 2);
  for (int axis = 0; axis < 3 && ready.count > 0; ++axis)
    ready.extents[axis] = ready.groups[axis] * ready.group_size[axis];
}

[[noreturn]] void throw_not_inlined() {
  const host_item* item = current_item();
  throw usage_error(
      (item ? item->stage.code->name + std::string(": ") : "") +
      "a barrier, a collective or shared memory is used where the kernel's compiler cannot follow: in a "
      "recursive or virtual function, in a file that was not built with ferry++, or outside the kernel of "
      "for_each_group");
}

} // namespace

void shape_groups(command& ready, const device_info& device) {
  const kernel& work = ready.work;
  std::array<index_t, 3>& size = ready.group_size;
  if (work.group_size) {
    const index_t items = count_items(work.operation, work.group_size, work.rank);
    if (items > device.max_group)
      throw usage_error(std::string(work.map.code->name) + ": for_each_group: a group of " +
                        numbers_text(work.group_size, work.rank) + " items is too large; the limit on " +
                        device.id + " is " + std::to_string(device.max_group));
    std::copy_n(work.group_size, work.rank, size.end() - work.rank);
    if (items == 0) size = {0, 0, 0};
  } else {
    size = automatic_sizes[work.rank - 1];
    while (ready.items_of_group() > device.max_group) *std::ranges::max_element(size) /= 2;
  }
  if (!work.extents) return set_automatic_groups(ready, device.compute_units * groups_per_unit);
  count_items(work.operation, work.extents, work.rank);
  std::copy_n(work.extents, work.rank, ready.groups.end() - work.rank);
  set_extents(ready);
}

void set_automatic_groups(command& ready, index_t groups) {
  ready.groups[3 - ready.work.rank] = groups;
  set_extents(ready);
}

std::exception_ptr divergence_error(const command& launch, index_t item, const meeting_point& point) {
  return std::make_exception_ptr(usage_error(
      point.where +
      (point.of_lanes() ? ": only some lanes of a warp reach this lane operation"
                        : ": only some items of a group reach this barrier, collective or `shared`") +
      ", while others wait elsewhere; work item " + host_item{launch, launch.work.map, item}.position() +
      " is among those that reach it"));
}

// The compiler replaces every call that it can follow.
void ferry_barrier() { throw_not_inlined(); }
int ferry_warp_lanes() noexcept { return 0; }
std::uint32_t ferry_lane_shuffle(std::uint32_t, int) { throw_not_inlined(); }
std::uint64_t ferry_lane_ballot(std::uint32_t) { throw_not_inlined(); }
void ferry_lane_barrier() { throw_not_inlined(); }
void* ferry_shared(index_t, index_t, index_t) { throw_not_inlined(); }
void* ferry_scratch(scratch_kind, index_t, index_t) { throw_not_inlined(); }
bool ferry_is_in_loop() { throw_not_inlined(); }
bool ferry_some_have_returned() { throw_not_inlined(); }
bool ferry_zeros_are_read(const void*) { throw_not_inlined(); }

} // namespace ferry::detail
