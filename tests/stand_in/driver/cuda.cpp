// The calls that only CUDA has.
#include "state.hpp"

#include <cstdio>

namespace stand_in {
namespace {

thread_local int thread_context = 0;

/// A `CUdevice` is a handle, which need not be the ordinal.
constexpr int first_device_handle = 100;
int ordinal_of(int device_handle) { return device_handle - first_device_handle; }

} // namespace

int current_context() { return thread_context; }

STAND_IN_EXPORT int cuGetErrorName(int error, const char** name) {
  switch (error) {
  case success: *name = "CUDA_SUCCESS"; break;
  case invalid_value: *name = "CUDA_ERROR_INVALID_VALUE"; break;
  case out_of_memory: *name = "CUDA_ERROR_OUT_OF_MEMORY"; break;
  case not_initialized: *name = "CUDA_ERROR_NOT_INITIALIZED"; break;
  case deinitialized: *name = "CUDA_ERROR_DEINITIALIZED"; break;
  case no_device: *name = "CUDA_ERROR_NO_DEVICE"; break;
  case invalid_ptx: *name = "CUDA_ERROR_INVALID_PTX"; break;
  case not_found: *name = "CUDA_ERROR_NOT_FOUND"; break;
  case illegal_address: *name = "CUDA_ERROR_ILLEGAL_ADDRESS"; break;
  case misaligned_address: *name = "CUDA_ERROR_MISALIGNED_ADDRESS"; break;
  case launch_failed: *name = "CUDA_ERROR_LAUNCH_FAILED"; break;
  case unknown: *name = "CUDA_ERROR_UNKNOWN"; break;
  default: *name = nullptr;
  }
  return *name ? success : invalid_value;
}

STAND_IN_EXPORT int cuDriverGetVersion(int* version) {
  return enter(__func__, needs::nothing,
               [&] { *version = std::stoi(setting("STAND_IN_CUDA_VERSION", "12040")); });
}

STAND_IN_EXPORT int cuDeviceGet(int* found, int ordinal) {
  return enter(__func__, needs::init, [&] {
    device_at(ordinal);
    *found = first_device_handle + ordinal;
  });
}

STAND_IN_EXPORT int cuDeviceGetName(char* name, int size, int of) {
  return enter(__func__, needs::init,
               [&] { std::snprintf(name, size, "%s", device_at(ordinal_of(of)).name().c_str()); });
}

STAND_IN_EXPORT int cuDeviceTotalMem_v2(std::size_t* bytes, int of) {
  return enter(__func__, needs::init, [&] { *bytes = device_at(ordinal_of(of)).memory; });
}

STAND_IN_EXPORT int cuDeviceGetAttribute(int* value, int attribute, int of) {
  return enter(__func__, needs::init, [&] {
    const device& asked = device_at(ordinal_of(of));
    const int capability = std::stoi(asked.architecture.substr(3));
    switch (attribute) {
    case 1: *value = max_group; break;
    case 10: *value = asked.lanes(); break;
    case 16: *value = compute_units; break;
    case 20: *value = asked.architecture.ends_with(":prohibited") ? 2 : 0; break;
    case 75: *value = capability / 10; break;
    case 76: *value = capability % 10; break;
    default: require(false, "the attribute is unknown");
    }
  });
}

STAND_IN_EXPORT int cuDevicePrimaryCtxRetain(handle* primary, int of) {
  return enter(__func__, needs::init, [&] { *primary = primary_context(ordinal_of(of)); });
}

/// For tests that act as a user with a context of their own.
STAND_IN_EXPORT int cuCtxCreate_v2(handle* made, unsigned, int of) {
  return enter(__func__, needs::init, [&] { *made = thread_context = make_context(ordinal_of(of)); });
}

STAND_IN_EXPORT int cuCtxGetCurrent(handle* current) {
  return enter(__func__, needs::init, [&] { *current = thread_context; });
}

STAND_IN_EXPORT int cuCtxSetCurrent(handle wanted) {
  return enter(__func__, needs::init, [&] {
    if (wanted) context_at(wanted);
    thread_context = wanted;
  });
}

} // namespace stand_in
