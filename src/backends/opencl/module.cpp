#include "backends/opencl/module.hpp"

#include <ferry/error.hpp>

namespace ferry::detail::opencl {

module::module(owned<cl_program> program, cl_device_id device, const std::string& options,
               std::span<const std::string> entries) :program_(std::move(program)) {
  const cl_int status = clBuildProgram(program_.get(), 1, &device, options.c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS)
    throw device_error(describe_failure("clBuildProgram", status) + ":\n" + query_text([&](auto... rest) {
                         return clGetProgramBuildInfo(program_.get(), device, CL_PROGRAM_BUILD_LOG, rest...);
                       }));
  for (const std::string& name : entries)
    kernels_.emplace_back().handle.reset(
        create("clCreateKernel", clCreateKernel, program_.get(), name.c_str()));
}

bool module::is_first_launch(std::size_t entry) const { return !kernels_[entry].was_launched.exchange(true); }

void module::enqueue(cl_command_queue queue, const gpu_launch& grid) const {
  kernel& entry = kernels_[grid.entry];
  const std::lock_guard lock(entry.mutex);
  cl_uint position = 0;
  const auto pass = [&](auto value) {
    check("clSetKernelArg", clSetKernelArg(entry.handle.get(), position++, sizeof value, &value));
  };
  for (const device_address& address : grid.buffers) {
    pass(address.buffer);
    pass(cl_ulong{address.offset});
  }
  for (const cl_ulong word : grid.words) pass(word);

  const std::size_t group_size = grid.group_size, threads = group_size * grid.groups;
  check("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel(queue, entry.handle.get(), 1, nullptr, &threads,
                                                         &group_size, 0, nullptr, nullptr));
}

} // namespace ferry::detail::opencl
