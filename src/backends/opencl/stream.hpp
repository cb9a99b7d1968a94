#pragma once

#include "backends/opencl/status.hpp"
#include "common/gpu_driver.hpp"

namespace ferry::detail::opencl {

/// With `live_flags`, the flags are host memory that kernels use in place.
std::unique_ptr<gpu_stream> make_stream(cl_context context, owned<cl_command_queue> queue, bool live_flags);

} // namespace ferry::detail::opencl
