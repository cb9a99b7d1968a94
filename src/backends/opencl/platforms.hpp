// Finds the installed drivers.
#pragma once

#include "backends/opencl/status.hpp"

#include <vector>

namespace ferry::detail::opencl {

/// A platform, with the calls on which the ICD loader would load every driver. All others go through it.
struct platform {
  cl_platform_id id;
  decltype(&clGetDeviceIDs) get_devices = clGetDeviceIDs;
  decltype(&clCreateContext) create_context = clCreateContext;
  decltype(&clGetExtensionFunctionAddressForPlatform) find_function =
      clGetExtensionFunctionAddressForPlatform;
};

std::vector<platform> all_platforms(std::vector<std::string>& remarks);

/// Those that may have a GPU. Loads no driver that is known to serve CPUs.
std::vector<platform> gpu_platforms(std::vector<std::string>& remarks);

} // namespace ferry::detail::opencl
