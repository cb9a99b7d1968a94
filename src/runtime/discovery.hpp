// Finds the GPUs. A back end is loaded only when somebody asks for its devices.
#pragma once

#include "runtime/backend.hpp"

namespace ferry::detail {

/// As in FERRY_DEVICE.
FERRY_API const char* name_of(device_kind kind);

struct found_devices {
  std::vector<backend*> devices;
  std::vector<std::string> remarks; ///< why there is none, or why one was left out
};

found_devices discover(device_kind kind);

/// Why a device is used only when asked for; empty if it may be the default. The `ferry` tool calls this too.
FERRY_API std::string reservation_about(backend& device);

/// The remarks of a back end, for the `ferry` tool.
FERRY_API std::vector<std::string> remarks_on(device_kind kind);

/// The first device with no reservation, of CUDA, HIP, OpenCL and the CPU.
backend& best_device();

} // namespace ferry::detail
