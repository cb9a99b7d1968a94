// Compiles only if Ferry's declarations, and the stand-in's codes, agree with NVIDIA's.
#include "backends/cuda/abi.hpp"
#include "stand_in/emulator/failure.hpp"
#include "stand_in/headers/same_abi.hpp"

#include <cuda.h>

using namespace ferry::detail::cuda;

#define CHECK_SHARED(name, symbol, hip_symbol, ...) CHECK_CALL(symbol, #symbol, __VA_ARGS__)
#define CHECK_OWN(name, symbol, ...) CHECK_CALL(symbol, #symbol, __VA_ARGS__)
FERRY_SHARED_CALLS(CHECK_SHARED)
FERRY_CUDA_CALLS(CHECK_OWN)

static_assert(success == CUDA_SUCCESS);
static_assert(invalid_value == CUDA_ERROR_INVALID_VALUE);
static_assert(out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(non_blocking_stream == CU_STREAM_NON_BLOCKING);
static_assert(event_without_timing == CU_EVENT_DISABLE_TIMING);
static_assert(error_log_option == CU_JIT_ERROR_LOG_BUFFER);
static_assert(error_log_size_option == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
static_assert(memory_type_attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
static_assert(device_ordinal_attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
static_assert(cuda_dialect.mapped_pinned_flags == CU_MEMHOSTALLOC_DEVICEMAP);
static_assert(cuda_dialect.device_memory_type == CU_MEMORYTYPE_DEVICE);
static_assert(max_group_attribute == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
static_assert(lanes_attribute == CU_DEVICE_ATTRIBUTE_WARP_SIZE);
static_assert(compute_units_attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(compute_mode_attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
static_assert(major_attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(minor_attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(prohibited_mode == CU_COMPUTEMODE_PROHIBITED);
static_assert(parameter_buffer_key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
static_assert(parameter_size_key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
static_assert(cuda_dialect.last_parameter_key == CU_LAUNCH_PARAM_END_AS_INT);

static_assert(+stand_in::not_initialized == CUDA_ERROR_NOT_INITIALIZED);
static_assert(+stand_in::deinitialized == CUDA_ERROR_DEINITIALIZED);
static_assert(+stand_in::no_device == CUDA_ERROR_NO_DEVICE);
static_assert(+stand_in::invalid_ptx == CUDA_ERROR_INVALID_PTX);
static_assert(+stand_in::not_found == CUDA_ERROR_NOT_FOUND);
static_assert(+stand_in::illegal_address == CUDA_ERROR_ILLEGAL_ADDRESS);
static_assert(+stand_in::misaligned_address == CUDA_ERROR_MISALIGNED_ADDRESS);
static_assert(+stand_in::launch_failed == CUDA_ERROR_LAUNCH_FAILED);

int main() {}
