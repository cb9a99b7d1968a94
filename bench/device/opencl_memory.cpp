// The device, the memory and the `main` of the OpenCL peer.
#include "device/opencl_support.hpp"
#include "standard/peer_memory.hpp"

#include <algorithm>

namespace bench {
namespace {

using opencl::check;
using opencl::queue;

cl_mem handle(const void* block) { return static_cast<cl_mem>(const_cast<void*>(block)); }

cl_device_id find_device() {
  cl_uint count = 0;
  check(clGetPlatformIDs(0, nullptr, &count), "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU + 0U, CL_DEVICE_TYPE_ALL})
    for (cl_platform_id platform : platforms)
      if (cl_device_id found = nullptr; clGetDeviceIDs(platform, type, 1, &found, nullptr) == CL_SUCCESS)
        return found;
  throw std::runtime_error("there is no OpenCL device");
}

device_summary describe() {
  char name[1024] = {};
  check(clGetDeviceInfo(opencl::device(), CL_DEVICE_NAME, sizeof name, name, nullptr), "clGetDeviceInfo");
  return {name, opencl::is_gpu() ? opencl::device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) : 0};
}

template <class T>
void fill_with(T* block, const noise& values) {
  constexpr int piece = 1 << 22;
  std::vector<T> staged(piece);
  for (int first = 0; first < values.size; first += piece) {
    const int count = std::min(piece, values.size - first);
    values.write(staged.data(), first, count);
    check(clEnqueueWriteBuffer(queue(), handle(block), CL_TRUE, first * sizeof(T), count * sizeof(T),
                               staged.data(), 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }
  memory::wait();
}

} // namespace

cl_device_id opencl::device() {
  static cl_device_id only = find_device();
  return only;
}

cl_context opencl::context() {
  static cl_device_id member = device();
  static cl_context only = create("clCreateContext", clCreateContext, nullptr, 1, &member, nullptr, nullptr);
  return only;
}

cl_command_queue opencl::queue() {
  static cl_command_queue only = create("clCreateCommandQueue", clCreateCommandQueue, context(), device(), 0);
  return only;
}

void* memory::allocate(std::size_t bytes) {
  return opencl::create("clCreateBuffer", clCreateBuffer, opencl::context(), CL_MEM_READ_WRITE, bytes,
                        nullptr);
}

void memory::release(void* block) noexcept { clReleaseMemObject(handle(block)); }

void memory::clear(void* block, std::size_t bytes) {
  const std::uint8_t zero = 0;
  check(clEnqueueFillBuffer(queue(), handle(block), &zero, 1, 0, bytes, 0, nullptr, nullptr),
        "clEnqueueFillBuffer");
  wait();
}

void memory::fill(float* block, const noise& values) { fill_with(block, values); }
void memory::fill(std::uint8_t* block, const noise& values) { fill_with(block, values); }

void memory::copy(void* to, const void* from, std::size_t bytes) {
  check(clEnqueueCopyBuffer(queue(), handle(from), handle(to), 0, 0, bytes, 0, nullptr, nullptr),
        "clEnqueueCopyBuffer");
  wait();
}

void memory::read(void* to_host, const void* block, std::size_t offset, std::size_t bytes) {
  check(clEnqueueReadBuffer(queue(), handle(block), CL_TRUE, offset, bytes, to_host, 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
}

void memory::wait() { check(clFinish(queue()), "clFinish"); }

} // namespace bench

int main(int argc, char** argv) { return bench::run_contestant(argc, argv, {.describe = bench::describe}); }
