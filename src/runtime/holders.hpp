#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace ferry::detail {

/// Bytes of one array's storage.
struct byte_range {
  std::size_t first = 0, last = 0;

  std::size_t size() const { return last - first; }
};

/// A set of places: the host, and a bit for each device.
using holder_set = std::uint64_t;
inline constexpr holder_set host_holder = 1;

/// Which places have the current value of each byte. At first the host alone has them all.
class holder_map {
public:
  struct stretch {
    byte_range bytes;
    holder_set holders;
  };

  /// The stretches of `range`, in order, for whose holders `test` is true.
  template <class Test>
  std::vector<stretch> where(byte_range range, Test test) const {
    std::vector<stretch> found;
    auto next = starts_.upper_bound(range.first);
    holder_set holders = before(next);
    for (std::size_t first = range.first; first < range.last; holders = next++->second) {
      const std::size_t last = next == starts_.end() || next->first > range.last ? range.last : next->first;
      if (test(holders)) found.push_back({{first, last}, holders});
      if (first = last; first == range.last) break;
    }
    return found;
  }

  /// Replaces the holders of each byte in `range` by what `change` makes of them.
  template <class Change>
  void update(byte_range range, Change change) {
    for (const stretch& part : where(range, [&](holder_set holders) { return change(holders) != holders; }))
      assign(part.bytes, change(part.holders));
  }

  bool all_on_host_only() const { return starts_.empty(); }

private:
  using table = std::map<std::size_t, holder_set>;

  holder_set before(table::const_iterator place) const {
    return place == starts_.begin() ? host_holder : std::prev(place)->second;
  }

  void assign(byte_range range, holder_set holders) {
    auto next = starts_.upper_bound(range.last);
    const holder_set after = before(next);
    next = starts_.erase(starts_.lower_bound(range.first), next);
    if (before(next) != holders) starts_.emplace_hint(next, range.first, holders);
    if (after != holders) starts_.emplace_hint(next, range.last, after);
  }

  table starts_; ///< where the holders change
};

} // namespace ferry::detail
