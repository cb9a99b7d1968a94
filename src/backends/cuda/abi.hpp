// What Ferry uses of the CUDA and HIP interfaces, declared here so that it builds with no vendor header.
// tests/stand_in/headers compares all of it with the vendors' own declarations.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ferry::detail::cuda {

using result = int;
using handle = void*; ///< a context, module, function, stream or event

/// An integer in CUDA and a pointer in HIP, which are passed alike.
using device_pointer = std::uint64_t;

/// The calls that both have: X(Ferry's name, CUDA's symbol, HIP's symbol, parameters...). Each gives a
/// `result`.
#define FERRY_SHARED_CALLS(X)                                                                                \
  X(init, cuInit, hipInit, unsigned)                                                                         \
  X(count_devices, cuDeviceGetCount, hipGetDeviceCount, int*)                                                \
  X(allocate, cuMemAlloc_v2, hipMalloc, device_pointer*, std::size_t)                                        \
  X(release, cuMemFree_v2, hipFree, device_pointer)                                                          \
  X(allocate_pinned, cuMemHostAlloc, hipHostMalloc, void**, std::size_t, unsigned)                           \
  X(release_pinned, cuMemFreeHost, hipHostFree, void*)                                                       \
  X(map_pinned, cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer, device_pointer*, void*, unsigned)     \
  X(pointer_attribute, cuPointerGetAttribute, hipPointerGetAttribute, void*, int, device_pointer)            \
  X(address_range, cuMemGetAddressRange_v2, hipMemGetAddressRange, device_pointer*, std::size_t*,            \
    device_pointer)                                                                                          \
  X(upload, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, device_pointer, const void*, std::size_t, handle)      \
  X(download, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, void*, device_pointer, std::size_t, handle)          \
  X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, device_pointer, device_pointer, std::size_t, handle)     \
  X(fill, cuMemsetD8Async, hipMemsetD8Async, device_pointer, unsigned char, std::size_t, handle)             \
  X(wait_for_device, cuCtxSynchronize, hipDeviceSynchronize)                                                 \
  X(make_stream, cuStreamCreate, hipStreamCreateWithFlags, handle*, unsigned)                                \
  X(wait_for_stream, cuStreamSynchronize, hipStreamSynchronize, handle)                                      \
  X(destroy_stream, cuStreamDestroy_v2, hipStreamDestroy, handle)                                            \
  X(make_event, cuEventCreate, hipEventCreateWithFlags, handle*, unsigned)                                   \
  X(record_event, cuEventRecord, hipEventRecord, handle, handle)                                             \
  X(wait_for_event, cuEventSynchronize, hipEventSynchronize, handle)                                         \
  X(destroy_event, cuEventDestroy_v2, hipEventDestroy, handle)                                               \
  X(load_module, cuModuleLoadDataEx, hipModuleLoadDataEx, handle*, const void*, unsigned, int*, void**)      \
  X(unload_module, cuModuleUnload, hipModuleUnload, handle)                                                  \
  X(find_function, cuModuleGetFunction, hipModuleGetFunction, handle*, handle, const char*)                  \
  X(find_variable, cuModuleGetGlobal_v2, hipModuleGetGlobal, device_pointer*, std::size_t*, handle,          \
    const char*)                                                                                             \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor,                                                  \
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, int*, handle, int, std::size_t)                      \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel, handle, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, unsigned, handle, void**, void**)

// The values that both have.
inline constexpr result success = 0, invalid_value = 1, out_of_memory = 2;
inline constexpr unsigned non_blocking_stream = 1, event_without_timing = 2;
inline constexpr int error_log_option = 5, error_log_size_option = 6;
inline constexpr int memory_type_attribute = 2, device_ordinal_attribute = 9;
inline constexpr std::uintptr_t parameter_buffer_key = 1, parameter_size_key = 2;
inline constexpr std::size_t max_parameter_bytes = 4096;

/// The values in which they differ.
struct dialect {
  unsigned mapped_pinned_flags; ///< for host memory that the host and a running kernel both see
  unsigned device_memory_type;
  std::uintptr_t last_parameter_key;
};

/// CUDA's own calls: X(Ferry's name, symbol, parameters...).
#define FERRY_CUDA_CALLS(X)                                                                                  \
  X(get_error_name, cuGetErrorName, result, const char**)                                                    \
  X(get_version, cuDriverGetVersion, int*)                                                                   \
  X(get_device, cuDeviceGet, int*, int)                                                                      \
  X(get_name, cuDeviceGetName, char*, int, int)                                                              \
  X(get_memory, cuDeviceTotalMem_v2, std::size_t*, int)                                                      \
  X(get_attribute, cuDeviceGetAttribute, int*, int, int)                                                     \
  X(retain_primary_context, cuDevicePrimaryCtxRetain, handle*, int)                                          \
  X(get_context, cuCtxGetCurrent, handle*)                                                                   \
  X(set_context, cuCtxSetCurrent, handle)

inline constexpr dialect cuda_dialect{
    .mapped_pinned_flags = 2, .device_memory_type = 2, .last_parameter_key = 0};
inline constexpr int max_group_attribute = 1, lanes_attribute = 10, compute_units_attribute = 16,
                     compute_mode_attribute = 20, major_attribute = 75, minor_attribute = 76;
inline constexpr int prohibited_mode = 2;

} // namespace ferry::detail::cuda
