// Copies that go on while the caller does. Later uses of their arrays wait for them.
#pragma once

#include <ferry/array.hpp>
#include <ferry/job.hpp>

namespace ferry {

namespace detail {
FERRY_API job start_copy(const layout& from, const layout& to);
}

/// Starts `to.assign(from)`. The elements end up on the device that last used `to`.
template <class T, int Rank>
[[nodiscard]] job start_copy(const array<T, Rank>& from, const array<T, Rank>& to) {
  if (from.shape() != to.shape()) detail::throw_mismatch("start_copy", to.shape(), from.shape());
  return detail::start_copy(detail::array_access::layout(from), detail::array_access::layout(to));
}

/// The same from a contiguous range, which must stay as it is until the job is done.
template <class T, int Rank, detail::contiguous_range_of<T> Range>
[[nodiscard]] job start_copy(Range&& from, const array<T, Rank>& to) {
  static_assert(std::is_lvalue_reference_v<Range> || std::is_trivially_destructible_v<Range>,
                "a temporary container would be gone before the copy is done");
  const index_t count = static_cast<index_t>(std::size(from)), stride = 1;
  if (count != to.size()) detail::throw_mismatch("start_copy", to.shape(), shape<1>(count));
  return detail::start_copy({const_cast<T*>(std::data(from)), sizeof(T), 1, &count, &stride},
                            detail::array_access::layout(to));
}

/// The same into a contiguous range, which must be left alone until the job is done.
template <class T, int Rank, detail::contiguous_range_of<T> Range>
[[nodiscard]] job start_copy(const array<T, Rank>& from, Range&& to) {
  static_assert(std::is_lvalue_reference_v<Range> || std::is_trivially_destructible_v<Range>,
                "a temporary container would be gone before the copy is done");
  const index_t count = static_cast<index_t>(std::size(to)), stride = 1;
  if (count != from.size()) detail::throw_mismatch("start_copy", shape<1>(count), from.shape());
  return detail::start_copy(detail::array_access::layout(from),
                            {std::data(to), sizeof(T), 1, &count, &stride});
}

} // namespace ferry
