// Arrays over memory that the caller owns.
#pragma once

#include <ferry/array.hpp>

namespace ferry {

/// An array over host memory. While it lives, reach that memory through it; its last handle brings the values
/// home. A kernel may also use plain pointers into it, on every device.
/// Memory that is `const` must only be read.
template <class T, detail::integer... Sizes>
array<T, sizeof...(Sizes)> borrow(const T* elements, Sizes... sizes) {
  const shape<sizeof...(Sizes)> extents(sizes...);
  return detail::array_access::make<T>(
      detail::borrow(const_cast<T*>(elements), extents.extents, sizeof...(Sizes), sizeof(T)), extents);
}

/// An array over memory of `owner`. On CUDA and HIP it first waits for the device; on OpenCL, finish your own
/// queues. The last handle leaves the values there. For a `cl_mem` or a `void*`, name the elements' type:
/// `adopt<float>(device, buffer, n)`.
template <class T = void, class Pointee, detail::integer... Sizes>
auto adopt(device owner, Pointee* elements, Sizes... sizes) {
  using element = std::conditional_t<std::is_void_v<T>, Pointee, T>;
  const shape<sizeof...(Sizes)> extents(sizes...);
  return detail::array_access::make<element>(
      detail::adopt(owner, elements, extents.extents, sizeof...(Sizes), sizeof(element), alignof(element)),
      extents);
}

} // namespace ferry
