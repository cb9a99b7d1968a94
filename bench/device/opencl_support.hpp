// The OpenCL peer's device. Its pointers to arrays are `cl_mem` handles.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdexcept>
#include <string>

namespace bench::opencl {

inline void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw std::runtime_error(call + (" gave OpenCL error " + std::to_string(status)));
}

/// Calls a function whose last parameter receives the status.
template <class Function, class... Arguments>
auto create(const char* call, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto made = function(arguments..., &status);
  check(status, call);
  return made;
}

/// The first GPU, or else the first device, as FERRY_DEVICE=opencl picks.
cl_device_id device();
cl_context context();
cl_command_queue queue();

template <class T>
T device_info(cl_device_info what) {
  T value{};
  check(clGetDeviceInfo(device(), what, sizeof value, &value, nullptr), "clGetDeviceInfo");
  return value;
}

inline bool is_gpu() { return (device_info<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0; }

} // namespace bench::opencl
