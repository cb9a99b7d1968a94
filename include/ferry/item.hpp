#pragma once

#include <ferry/detail/storage.hpp>
#include <ferry/lanes.hpp>

namespace ferry {

/// What the kernel of `for_each_group` is called with. All items of the group that have not returned must
/// reach each barrier and collective. Those that have returned count as arrived, and give no value.
template <int Rank>
struct item {
  shape<Rank> local;       ///< the position in the group
  shape<Rank> global;      ///< `group * group_size + local`
  shape<Rank> group;       ///< the group's position in the launch
  shape<Rank> group_size;  ///< in items
  shape<Rank> group_count; ///< of the launch

  /// The item's number in its group, in row-major order. Collectives and lanes go by it.
  index_t local_index() const {
    index_t index = local[0];
    if constexpr (Rank > 1) index = index * group_size[1] + local[1];
    if constexpr (Rank > 2) index = index * group_size[2] + local[2];
    return index;
  }

  /// Waits for the group. What its items wrote before is visible to all of them afterwards.
  void barrier() const { detail::ferry_barrier(); }

  /// The total of all items' values. `op` must be associative, and need not be commutative. Numbers widen to
  /// the
  /// type that `op` gives, so `bool`s add up in an `int`.
  template <class T, class Op>
  auto reduce(const T& value, Op op) const {
    return detail::reduce_in_group<detail::total_t<Op, T>>(place(), value, op);
  }

  /// The total of the values up to and with this item's.
  template <class T, class Op>
  auto scan(const T& value, Op op) const {
    return detail::scan_in_group<detail::total_t<Op, T>>(place(), value, op);
  }

  /// The total of `init` and the values before this item's. Numbers widen to the type of `init` too.
  template <class T, class Init = T, class Op>
  auto exclusive_scan(const T& value, const Init& init, Op op) const {
    using total = detail::total_t<Op, detail::wider_t<T, Init>>;
    return detail::scan_in_group<total>(place(), value, op, total(init));
  }

  /// The value of the item whose `local_index` is `source`, which may differ between items.
  template <class T>
  T broadcast(const T& value, detail::located_index source = 0) const {
    detail::check_index(source.site, source.value, group_size.count(), -1, nullptr);
    return detail::broadcast_in_group<T>(place(), value, source.value);
  }

  bool any(bool vote) const { return detail::any_in_group(vote); }
  bool all(bool vote) const { return !any(!vote); }

  ferry::lanes lanes() const { return ferry::lanes(place()); }

private:
  detail::member place() const { return {local_index(), group_size.count()}; }
};

} // namespace ferry
