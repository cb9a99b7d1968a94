#pragma once

#include "backends/cuda/driver.hpp"

namespace ferry::detail::cuda {

/// Throws `device_error` for a device that Ferry cannot use.
gpu_device* make_device(const driver& api, int ordinal);

} // namespace ferry::detail::cuda
