// What a group kernel means, written as plainly as it can be: each item has a fiber, and they take turns.
#pragma once

#include <ferry/ferry.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace fuzz {

class host_group {
public:
  using values = std::vector<std::optional<std::uint64_t>>; ///< of each item, unless it has returned

  /// Runs `item(state, group, index)` for each index below `count`.
  static void run(int count, void (*item)(const void*, host_group&, int), const void* state);

  void barrier(int me);
  values gather(int me, std::uint64_t value);

  /// The same zeroed bytes for each item's n-th request.
  void* memory(int me, std::size_t bytes);

private:
  struct fiber;
  explicit host_group(int count);
  static void start();

  std::vector<std::unique_ptr<fiber>> fibers_;
  std::vector<std::vector<std::uint64_t>> memories_;
  values offered_;
};

/// Stands in for `ferry::lanes`.
struct host_lanes {
  int size() const { return ferry::default_device().lanes(); }
  int id() const { return me % size(); }

  std::uint32_t shuffle(std::uint32_t value, ferry::index_t source) const {
    const host_group::values all = team->gather(me, value);
    const std::size_t item = me - id() + (source & (size() - 1));
    return item < all.size() ? all[item].value_or(0) : value;
  }

  std::uint64_t ballot(bool vote) const {
    const host_group::values all = team->gather(me, vote);
    std::uint64_t votes = 0;
    for (std::size_t lane = 0, first = me - id(); lane < std::size_t(size()) && first + lane < all.size();
         ++lane)
      votes |= all[first + lane].value_or(0) << lane;
    return votes;
  }

  host_group* team;
  int me;
};

/// Stands in for `ferry::item`.
template <int Rank>
struct host_item {
  ferry::index_t local_index() const { return me; }
  void barrier() const { team->barrier(me); }
  host_lanes lanes() const { return {team, me}; }

  template <class T, class Op>
  T reduce(T value, Op op) const {
    return total_below<T>(group_size.count(), value, {}, op);
  }
  template <class T, class Op>
  T scan(T value, Op op) const {
    return total_below<T>(me + 1, value, {}, op);
  }
  template <class T, class Op>
  T exclusive_scan(T value, T init, Op op) const {
    return total_below<T>(me, value, init, op);
  }
  template <class T>
  T broadcast(T value, ferry::index_t source) const {
    return team->gather(me, value)[source].value_or(value);
  }
  bool any(bool vote) const { return reduce(vote, std::logical_or<>()); }
  bool all(bool vote) const { return reduce(vote, std::logical_and<>()); }

  template <class T, class Op>
  T total_below(ferry::index_t end, T value, std::optional<T> total, Op op) const {
    const host_group::values all = team->gather(me, value);
    for (const auto& each : std::span(all).first(end))
      if (each) total = total ? T(op(*total, T(*each))) : T(*each);
    return total.value_or(value);
  }

  ferry::shape<Rank> local, global, group, group_size;
  host_group* team;
  int me;
};

template <class T, int Rank, class... Fill>
std::span<T> shared(const host_item<Rank>& it, ferry::index_t count, Fill... fill) {
  const std::span<T> elements(static_cast<T*>(it.team->memory(it.me, count * sizeof(T))), count);
  if constexpr (sizeof...(Fill) > 0)
    for (ferry::index_t k = 0; k < count; ++k) elements[k] = T(fill(k)...);
  it.barrier();
  return elements;
}

using ferry::shared;

template <int Rank>
ferry::shape<Rank> position_of(ferry::index_t number, ferry::shape<Rank> extents) {
  ferry::shape<Rank> position;
  for (int axis = Rank - 1; axis >= 0; number /= extents[axis--]) position[axis] = number % extents[axis];
  return position;
}

template <int Rank, class F>
void run_host_groups(ferry::shape<Rank> groups, ferry::shape<Rank> size, const F& f) {
  for (ferry::index_t number = 0; number < groups.count(); ++number) {
    const auto item = [&](host_group& team, int me) {
      host_item<Rank> it{position_of(me, size), {}, position_of(number, groups), size, &team, me};
      for (int axis = 0; axis < Rank; ++axis) it.global[axis] = it.group[axis] * size[axis] + it.local[axis];
      f(it);
    };
    const auto call = [](const void* held, host_group& team, int me) {
      (*static_cast<decltype(&item)>(held))(team, me);
    };
    host_group::run(static_cast<int>(size.count()), call, &item);
  }
}

} // namespace fuzz
