// What Ferry uses of HIP beyond the part that mirrors CUDA.
#pragma once

#include "backends/cuda/abi.hpp"

namespace ferry::detail::hip {

/// X(Ferry's name, symbol, parameters...).
#define FERRY_HIP_CALLS(X)                                                                                   \
  X(get_device, hipGetDevice, int*)                                                                          \
  X(set_device, hipSetDevice, int)

/// Host memory is mapped and coherent. ROCm 6 renumbered the types of memory.
constexpr cuda::dialect hip_dialect(int major_version) {
  return {.mapped_pinned_flags = 0x2 | 0x40000000,
          .device_memory_type = major_version < 6 ? 1U : 2U,
          .last_parameter_key = 3};
}

/// ROCm 6 changed `hipDeviceProp_t`, and keeps the earlier layout for good under a suffix.
constexpr const char* properties_symbol(int major_version) {
  return major_version < 6 ? "hipGetDeviceProperties" : "hipGetDevicePropertiesR0000";
}

/// That earlier layout.
struct properties {
  char name[256];
  std::size_t memory;
  char unused0[12];
  int lanes, max_group;
  char unused1[52];
  int compute_units;
  char unused2[56];
  char architecture[256];
  char unused3[140];
};

} // namespace ferry::detail::hip
