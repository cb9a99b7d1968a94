// The calls that only HIP has.
#include "state.hpp"

#include <cstdio>
#include <cstring>

namespace stand_in {
namespace {

thread_local int thread_device = 0;

/// Fills ROCm 5's `hipDeviceProp_t`, by the offsets of its members.
void describe(char* properties, const device& asked) {
  const auto put = [&](int offset, auto value) { std::memcpy(properties + offset, &value, sizeof value); };
  std::memset(properties, 0x5b, 792);
  std::snprintf(properties, 256, "%s", asked.name().c_str());
  put(256, asked.memory);
  put(276, asked.lanes());
  put(280, max_group);
  put(336, compute_units);
  std::snprintf(properties + 396, 256, "%s", asked.architecture.c_str());
}

} // namespace

int current_context() { return primary_context(thread_device); }

STAND_IN_EXPORT const char* hipGetErrorName(int error) {
  switch (error) {
  case success: return "hipSuccess";
  case invalid_value: return "hipErrorInvalidValue";
  case out_of_memory: return "hipErrorOutOfMemory";
  case not_initialized: return "hipErrorNotInitialized";
  case deinitialized: return "hipErrorDeinitialized";
  case no_device: return "hipErrorNoDevice";
  case invalid_image: return "hipErrorInvalidImage";
  case no_binary_for_gpu: return "hipErrorNoBinaryForGpu";
  case not_found: return "hipErrorNotFound";
  case illegal_address: return "hipErrorIllegalAddress";
  case launch_failed: return "hipErrorLaunchFailure";
  default: return "hipErrorUnknown";
  }
}

#if STAND_IN_HIP < 6
STAND_IN_EXPORT int hipGetDeviceProperties(char* properties, int ordinal) {
#else
STAND_IN_EXPORT int hipGetDevicePropertiesR0000(char* properties, int ordinal) {
#endif
  return enter(__func__, needs::init, [&] { describe(properties, device_at(ordinal)); });
}

STAND_IN_EXPORT int hipGetDevice(int* ordinal) {
  return enter(__func__, needs::init, [&] { *ordinal = thread_device; });
}

STAND_IN_EXPORT int hipSetDevice(int ordinal) {
  return enter(__func__, needs::init, [&] {
    device_at(ordinal);
    thread_device = ordinal;
  });
}

} // namespace stand_in
