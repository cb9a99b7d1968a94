// OpenCL's headers, and its errors and handles in C++ terms.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string>
#include <type_traits>

namespace ferry::detail::opencl {

/// As in "OpenCL: clFinish failed with CL_OUT_OF_RESOURCES".
std::string describe_failure(const char* call, cl_int status);

/// Throws `device_error` unless the call succeeded.
void check(const char* call, cl_int status);

/// Calls a function that returns a handle, and whose last parameter receives the status.
template <class Function, class... Arguments>
auto create(const char* call, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto handle = function(arguments..., &status);
  check(call, status);
  return handle;
}

/// The text that `query(size, to, needed)` gives, or none if it fails.
template <class Query>
std::string query_text(Query query) {
  std::size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (query(size, text.data(), nullptr) != CL_SUCCESS) return {};
  return text.substr(0, text.find('\0'));
}

struct releaser {
  void operator()(cl_command_queue queue) const { clReleaseCommandQueue(queue); }
  void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
  void operator()(cl_mem buffer) const { clReleaseMemObject(buffer); }
  void operator()(cl_program program) const { clReleaseProgram(program); }
};

template <class Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, releaser>;

} // namespace ferry::detail::opencl
