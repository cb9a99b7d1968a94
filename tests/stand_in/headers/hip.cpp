// Compiles, and succeeds, only if Ferry's declarations and the stand-in's codes agree with AMD's.
#include "backends/hip/abi.hpp"
#include "stand_in/emulator/failure.hpp"
#include "stand_in/headers/same_abi.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
// NOLINTEND(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>

#if HIP_VERSION_MAJOR < 6
using their_properties = hipDeviceProp_t;
#define GET_PROPERTIES hipGetDeviceProperties
#else
#include <hip/hip_deprecated.h>
using their_properties = hipDeviceProp_tR0000;
#define GET_PROPERTIES hipGetDevicePropertiesR0000
#endif

using namespace ferry::detail::cuda;
using namespace ferry::detail::hip;

#define CHECK_SHARED(name, cuda_symbol, symbol, ...) CHECK_CALL(symbol, #symbol, __VA_ARGS__)
#define CHECK_OWN(name, symbol, ...) CHECK_CALL(symbol, #symbol, __VA_ARGS__)
FERRY_SHARED_CALLS(CHECK_SHARED)
FERRY_HIP_CALLS(CHECK_OWN)
CHECK_CALL(GET_PROPERTIES, properties_symbol(HIP_VERSION_MAJOR), properties*, int)
static_assert(std::is_same_v<decltype(hipGetErrorName), const char*(hipError_t)>);

#define CHECK_MEMBER(ours, theirs)                                                                           \
  static_assert(offsetof(properties, ours) == offsetof(their_properties, theirs) &&                          \
                std::is_same_v<decltype(properties::ours), decltype(their_properties::theirs)>)
CHECK_MEMBER(name, name);
CHECK_MEMBER(memory, totalGlobalMem);
CHECK_MEMBER(lanes, warpSize);
CHECK_MEMBER(max_group, maxThreadsPerBlock);
CHECK_MEMBER(compute_units, multiProcessorCount);
CHECK_MEMBER(architecture, gcnArchName);

constexpr dialect values = hip_dialect(HIP_VERSION_MAJOR);
static_assert(success == hipSuccess);
static_assert(invalid_value == hipErrorInvalidValue);
static_assert(out_of_memory == hipErrorOutOfMemory);
static_assert(non_blocking_stream == hipStreamNonBlocking);
static_assert(event_without_timing == hipEventDisableTiming);
static_assert(error_log_option == hipJitOptionErrorLogBuffer);
static_assert(error_log_size_option == hipJitOptionErrorLogBufferSizeBytes);
static_assert(memory_type_attribute == HIP_POINTER_ATTRIBUTE_MEMORY_TYPE);
static_assert(device_ordinal_attribute == HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
static_assert(values.mapped_pinned_flags == (hipHostMallocMapped | hipHostMallocCoherent));
static_assert(values.device_memory_type == hipMemoryTypeDevice);

static_assert(+stand_in::not_initialized == hipErrorNotInitialized);
static_assert(+stand_in::deinitialized == hipErrorDeinitialized);
static_assert(+stand_in::no_device == hipErrorNoDevice);
static_assert(+stand_in::invalid_image == hipErrorInvalidImage);
static_assert(+stand_in::no_binary_for_gpu == hipErrorNoBinaryForGpu);
static_assert(+stand_in::not_found == hipErrorNotFound);
static_assert(+stand_in::illegal_address == hipErrorIllegalAddress);
static_assert(+stand_in::launch_failed == hipErrorLaunchFailure);

/// These are casts to pointers, which are no constants.
int main() {
  const auto bits = [](void* key) { return reinterpret_cast<std::uintptr_t>(key); };
  const bool same = parameter_buffer_key == bits(HIP_LAUNCH_PARAM_BUFFER_POINTER) &&
                    parameter_size_key == bits(HIP_LAUNCH_PARAM_BUFFER_SIZE) &&
                    values.last_parameter_key == bits(HIP_LAUNCH_PARAM_END);
  return same ? 0 : 1;
}
