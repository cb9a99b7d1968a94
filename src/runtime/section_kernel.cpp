// The runtime's one kernel, so this file is built with the plugin.
#include "runtime/section_kernel.hpp"

#include "runtime/compiler_library.hpp"
#include "runtime/runs.hpp"
#include "runtime/scope.hpp"

#include <ferry/for_each.hpp>

#include <span>

namespace ferry::detail {
namespace {

/// A layout's bytes, as units of one size.
template <class Unit>
struct strided_units {
  explicit strided_units(const layout& elements)
      : all(static_cast<Unit*>(elements.data), run_cursor(elements).span() / sizeof(Unit)) {
    const auto per_element = static_cast<index_t>(elements.element_size / sizeof(Unit));
    for (int axis = 0; axis < elements.rank; ++axis) {
      extents[max_rank - elements.rank + axis] = elements.extents[axis];
      strides[max_rank - elements.rank + axis] = elements.strides[axis] * per_element;
    }
    extents[max_rank - 1] *= per_element;
    strides[max_rank - 1] = 1;
  }

  Unit& operator[](index_t position) const {
    index_t offset = 0;
    for (int axis = max_rank - 1; axis >= 0; position /= extents[axis--])
      offset += position % extents[axis] * strides[axis];
    return all[static_cast<std::size_t>(offset)];
  }

  std::span<Unit> all;
  index_t extents[max_rank] = {1, 1, 1, 1}, strides[max_rank] = {};
};

template <class Unit>
void copy_units(const layout& to, const layout& from, device where) {
  const strided_units<Unit> target(to), source(from);
  ferry::for_each(run_cursor(to).bytes() / sizeof(Unit), [=](index_t i) { target[i] = source[i]; },
                  {.device = where});
}

} // namespace

bool copy_by_kernel(const layout& to, const layout& from, const gpu_context& device) try {
  // The caller's timeout is not for this.
  const struct unscoped {
    ~unscoped() { scope_options() = outer; }
    const options* outer = std::exchange(scope_options(), nullptr);
  } guard;
  const std::uintptr_t bits = to.element_size | reinterpret_cast<std::uintptr_t>(to.data) |
                              reinterpret_cast<std::uintptr_t>(from.data);
  (bits % sizeof(std::uint32_t) == 0 ? copy_units<std::uint32_t>
                                     : copy_units<std::uint8_t>)(to, from, find_device(device.id));
  return true;
} catch (const device_error&) {
  if (load_compiler().empty()) throw;
  return false;
}

} // namespace ferry::detail
