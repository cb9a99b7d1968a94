#include "backends/cpu/group_runner.hpp"

#include "runtime/groups.hpp"
#include "runtime/signal.hpp"

#include <ferry/detail/group_calls.hpp>

#include <algorithm>

namespace ferry::detail::cpu {

group_runner::group_runner(const command& launch)
    : launch_(launch), compiled_(launch.map->compiled), size_(launch.items_of_group()),
      items_(launch, *launch.map, launch.work.map), shared_(compiled_.groups.shared_bytes),
      resume_numbers_(&items_.resume_number(0)), waiting_(resume_numbers_ + compiled_.frame_capacity) {
  items_.worker.in = shared_.data();
  std::ranges::copy(launch.group_size, items_.worker.group_size);
  std::ranges::copy(launch.groups, items_.worker.group_count);
  std::fill_n(resume_numbers_, size_, 0);
}

bool group_runner::run(index_t first, index_t last) {
  cpu_worker& worker = items_.worker;
  const auto [depth, height, width] = launch_.groups;
  auto& [z, y, x] = worker.group;
  std::tie(z, y, x) = std::tuple(first / width / height, first / width % height, first % width);
  for (; first < last; ++first) {
    worker.item = worker.position = first * size_;
    if (!run_group()) {
      items_.unwind_waiting(size_);
      return false;
    }
    if (++x < width) continue;
    x = 0;
    if (++y < height) continue;
    y = 0;
    ++z;
  }
  return true;
}

bool group_runner::is_stopping() const { return launch_.signal.limit() < items_.worker.position + size_; }

bool group_runner::run_group() {
  items_.worker.together = true;
  for (std::int32_t point = 0; !is_stopping();) {
    const std::int32_t next = items_.run_stretch(point);
    if (next == parted || items_.any_suspended()) [[unlikely]]
      return run_apart(point, next);
    if (next == 0) return true;
    point = next;
  }
  return false;
}

/// Goes on from a stretch after which the items may be at different points.
bool group_runner::run_apart(std::int32_t ran, std::int32_t next) {
  for (bool any_on_host = false;;) {
    note_arrivals(ran, next);
    any_on_host |= std::exchange(items_.any_suspended(), 0) != 0;
    if ((any_on_host && !resume_items(ran)) || is_stopping()) return false;
    items_.worker.together = !any_on_host && std::count(waiting_, waiting_ + size_, waiting_[0]) == size_;
    const std::optional<std::int32_t> chosen = items_.worker.together ? waiting_[0] : choose_point();
    if (!chosen || *chosen == 0) return chosen.has_value();
    ran = *chosen;
    next = std::find(waiting_, waiting_ + size_, ran) == waiting_ + size_ ? 0 : items_.run_stretch(ran);
  }
}

/// A stretch writes each item's next point only if they may part.
void group_runner::note_arrivals(std::int32_t ran, std::int32_t next) {
  const bool together = items_.worker.together;
  for (index_t slot = 0, size = size_; slot < size; ++slot) {
    const bool moves = next != parted && (together || waiting_[slot] == ran);
    waiting_[slot] = resume_numbers_[slot] != 0 ? 0 : moves ? next : waiting_[slot];
  }
}

/// Runs, up to their next points, the items that have just left compiled code and those that wait at `point`.
bool group_runner::resume_items(std::int32_t point) {
  for (index_t slot = 0; slot < size_; ++slot) {
    const std::int32_t waits_at = waiting_point(resume_numbers_[slot]);
    if (resume_numbers_[slot] != 0 && (waits_at == 0 || waits_at == point) && !items_.finish_item(slot))
      return false;
  }
  return finish_spins();
}

/// Items in spin loops take turns until all have left them. After a failure, they may be waiting for the item
/// that failed, so they get only a while.
bool group_runner::finish_spins() {
  using namespace std::chrono_literals;
  using clock = launch_signal::clock;
  clock::time_point deadline = clock::time_point::max();
  for (bool any_spin = true; std::exchange(any_spin, false);) {
    for (index_t slot = 0; slot < size_; ++slot) {
      const std::int32_t point = waiting_point(resume_numbers_[slot]);
      if (point == 0 || compiled_.groups.points[point - 1].is != meeting_point::kind::turn) continue;
      if (!items_.finish_item(slot)) return false;
      any_spin = true;
    }
    if (!any_spin || launch_.signal.limit() >= launch_.count) continue;
    deadline = std::min(deadline, clock::now() + 1s);
    if (clock::now() > deadline) launch_.signal.stop_lower_items();
  }
  return true;
}

std::int32_t group_runner::point_of(index_t slot) const {
  return waiting_[slot] != 0 ? waiting_[slot] : waiting_point(resume_numbers_[slot]);
}

/// Lane operations go first, since their warps are on the way to the barrier. Gives 0 if all items have
/// returned, and nothing if the launch fails.
std::optional<std::int32_t> group_runner::choose_point() {
  const auto point = [&](index_t slot) -> const meeting_point& {
    return compiled_.groups.points[point_of(slot) - 1];
  };
  index_t leader = -1, stray = -1;
  for (index_t slot = 0, first_of_warp = -1; slot < size_ && stray < 0; ++slot) {
    if (point_of(slot) == 0) continue;
    if (first_of_warp < 0 || first_of_warp / emulated_lanes != slot / emulated_lanes) first_of_warp = slot;
    if (point_of(slot) != point_of(first_of_warp))
      stray = point(first_of_warp).of_lanes() ? first_of_warp : point(slot).of_lanes() ? slot : -1;
    if (leader < 0 || (point(slot).of_lanes() && !point(leader).of_lanes())) leader = slot;
  }
  if (leader < 0) return 0;
  for (index_t slot = leader; slot < size_ && stray < 0 && !point(leader).of_lanes(); ++slot)
    if (point_of(slot) != 0 && point_of(slot) != point_of(leader)) stray = leader;
  if (stray < 0) return point_of(leader);
  const index_t item = items_.worker.position + stray;
  launch_.signal.fail(item, divergence_error(launch_, item, point(stray)));
  return {};
}

} // namespace ferry::detail::cpu
