#pragma once

#include <ferry/detail/collectives.hpp>

namespace ferry {

/// An item's warp: `size()` items of one group that are neighbours in row-major order. The last may be short.
/// All lanes that have not returned must reach each operation.
class lanes {
public:
  explicit lanes(detail::member of_group) : me_(of_group) {}

  /// The same for all launches on a device: 32 or 64.
  int size() const {
    return detail::ferry_warp_lanes() ? detail::ferry_warp_lanes() : detail::emulated_lanes;
  }
  int id() const { return static_cast<int>(lane()); }

  /// Waits for the warp. What its lanes wrote before is visible to all of them afterwards. The other
  /// operations order no memory.
  void barrier() const { detail::ferry_lane_barrier(); }

  /// The value of lane `source`, modulo `size()`. In all shuffles, a lane keeps its own value if there is no
  /// such lane, and gets an unspecified one from a lane that has returned.
  template <class T>
  T shuffle(const T& value, index_t source) const {
    const index_t item = me_.index - lane() + (source & (size() - 1));
    return detail::from_lane(me_, value, item, item < me_.count);
  }

  template <class T>
  T shuffle_down(const T& value, index_t distance) const {
    return shifted(value, distance);
  }

  template <class T>
  T shuffle_up(const T& value, index_t distance) const {
    return shifted(value, -distance);
  }

  template <class T>
  T shuffle_xor(const T& value, index_t mask) const {
    return shifted(value, (lane() ^ mask) - lane());
  }

  /// Bit K is the vote of lane K, or 0 if that has returned.
  std::uint64_t ballot(bool vote) const { return detail::ballot(me_, vote); }
  bool any(bool vote) const { return ballot(vote) != 0; }
  bool all(bool vote) const { return ballot(!vote) == 0; }

private:
  index_t lane() const { return me_.index & (size() - 1); }

  template <class T>
  T shifted(const T& value, index_t distance) const {
    const index_t item = me_.index + distance;
    return detail::from_lane(me_, value, item,
                             std::uint64_t(lane() + distance) < std::uint64_t(size()) && item < me_.count);
  }

  detail::member me_;
};

} // namespace ferry
