#include "backends/opencl/status.hpp"

#include <ferry/error.hpp>

namespace ferry::detail::opencl {
namespace {

std::string name_of(cl_int status) {
#define FERRY_NAME(name)                                                                                     \
  case name: return #name
  switch (status) {
    FERRY_NAME(CL_DEVICE_NOT_FOUND);
    FERRY_NAME(CL_DEVICE_NOT_AVAILABLE);
    FERRY_NAME(CL_COMPILER_NOT_AVAILABLE);
    FERRY_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    FERRY_NAME(CL_OUT_OF_RESOURCES);
    FERRY_NAME(CL_OUT_OF_HOST_MEMORY);
    FERRY_NAME(CL_MEM_COPY_OVERLAP);
    FERRY_NAME(CL_BUILD_PROGRAM_FAILURE);
    FERRY_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    FERRY_NAME(CL_INVALID_VALUE);
    FERRY_NAME(CL_INVALID_PLATFORM);
    FERRY_NAME(CL_INVALID_DEVICE);
    FERRY_NAME(CL_INVALID_CONTEXT);
    FERRY_NAME(CL_INVALID_COMMAND_QUEUE);
    FERRY_NAME(CL_INVALID_MEM_OBJECT);
    FERRY_NAME(CL_INVALID_BINARY);
    FERRY_NAME(CL_INVALID_BUILD_OPTIONS);
    FERRY_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    FERRY_NAME(CL_INVALID_KERNEL_NAME);
    FERRY_NAME(CL_INVALID_ARG_INDEX);
    FERRY_NAME(CL_INVALID_ARG_VALUE);
    FERRY_NAME(CL_INVALID_ARG_SIZE);
    FERRY_NAME(CL_INVALID_KERNEL_ARGS);
    FERRY_NAME(CL_INVALID_WORK_GROUP_SIZE);
    FERRY_NAME(CL_INVALID_WORK_ITEM_SIZE);
    FERRY_NAME(CL_INVALID_OPERATION);
    FERRY_NAME(CL_INVALID_BUFFER_SIZE);
    FERRY_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
  default: return "error " + std::to_string(status);
  }
#undef FERRY_NAME
}

} // namespace

std::string describe_failure(const char* call, cl_int status) {
  return std::string("OpenCL: ") + call + " failed with " + name_of(status);
}

void check(const char* call, cl_int status) {
  if (status != CL_SUCCESS) throw device_error(describe_failure(call, status));
}

} // namespace ferry::detail::opencl
