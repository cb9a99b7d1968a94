#pragma once

#include <ferry/detail/storage.hpp>

namespace ferry {

/// What `array::native` and `array::native_read` return: the elements in a device's own memory, for its
/// libraries. Put their work on `stream()`, which Ferry waits for before it uses the array again.
template <class T>
class native_guard {
public:
  native_guard(detail::native_view view, index_t size) : view_(view), size_(size), owner_(view.guard) {}

  /// The device pointer on CUDA and HIP, and the host's on the CPU. OpenCL has none.
  T* data() const {
    if (view_.opaque) detail::throw_usage("native: OpenCL has no device pointers; use buffer() and offset()");
    return reinterpret_cast<T*>(static_cast<char*>(view_.buffer) + view_.offset);
  }

  /// The `cl_mem` or the allocation, and the first element's distance from its start, in bytes.
  void* buffer() const { return view_.buffer; }
  std::size_t offset() const { return view_.offset; }

  /// The `cudaStream_t`, `hipStream_t` or `cl_command_queue`. Null on the CPU, and for no elements.
  template <class Stream = void*>
  Stream stream() const {
    return static_cast<Stream>(view_.stream);
  }

  std::size_t size() const { return static_cast<std::size_t>(size_); }

private:
  detail::native_view view_;
  index_t size_;
  detail::storage_ref owner_;
};

} // namespace ferry
