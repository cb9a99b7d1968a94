// The OpenCL back end, without the runtime.
#pragma once

#include "common/gpu_driver.hpp"

namespace opencl_test {

using namespace ferry::detail;

discovery discover(bool thorough);

/// The first device. Ends the program as skipped if there is none.
gpu_device& device();

/// Device memory for a scope.
class buffer {
public:
  explicit buffer(std::size_t bytes) : memory_(owner_.allocate(bytes)) {}
  buffer(const buffer&) = delete;
  ~buffer() { owner_.release(memory_); }

  device_address at(std::size_t offset = 0) const { return {memory_, offset}; }

private:
  gpu_device& owner_ = device();
  void* memory_;
};

} // namespace opencl_test
