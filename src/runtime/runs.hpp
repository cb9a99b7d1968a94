#pragma once

#include <ferry/detail/storage.hpp>

#include <algorithm>

namespace ferry::detail {

/// Walks the contiguous runs of a layout in row-major order.
class run_cursor {
public:
  explicit run_cursor(const layout& elements) : elements_(elements), outer_(elements.rank - 1) {
    index_t run = elements.extents[outer_];
    while (outer_ > 0 && (elements.strides[outer_ - 1] == run || elements.extents[outer_ - 1] == 1))
      run *= elements.extents[--outer_];
    run_bytes = static_cast<std::size_t>(run) * elements.element_size;
    for (int axis = 0; axis < outer_; ++axis) runs *= static_cast<std::size_t>(elements.extents[axis]);
  }

  /// The address of byte `position` of the elements in row-major order.
  std::byte* at(std::size_t position) const {
    auto run = static_cast<index_t>(position / run_bytes);
    index_t offset = 0;
    for (int axis = outer_ - 1; axis >= 0; run /= elements_.extents[axis--])
      offset += run % elements_.extents[axis] * elements_.strides[axis];
    return static_cast<std::byte*>(elements_.data) +
           static_cast<std::size_t>(offset) * elements_.element_size + position % run_bytes;
  }

  std::size_t bytes() const { return runs * run_bytes; }

  /// From the first byte to the last, with the gaps.
  std::size_t span() const { return static_cast<std::size_t>(at(bytes() - 1) - at(0)) + 1; }

  std::size_t run_bytes;
  std::size_t runs = 1;

private:
  const layout& elements_;
  int outer_;
};

inline bool is_empty(const layout& elements) {
  return std::find(elements.extents, elements.extents + elements.rank, 0) != elements.extents + elements.rank;
}

} // namespace ferry::detail
