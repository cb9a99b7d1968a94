// The memory and the `main` of the CUDA peers. They use device 0, as FERRY_DEVICE=cuda does.
#include "device/cuda_support.cuh"
#include "standard/peer_memory.hpp"

namespace bench {
namespace {

using gpu::check;

template <class T>
__global__ void write_noise(T* block, noise values) {
  if (const int i = gpu::thread_x(); i < values.size) block[i] = static_cast<T>(values[i]);
}

template <class T>
void fill_with(T* block, const noise& values) {
  gpu::launch(write_noise<T>, values.size, block, values);
  memory::wait();
}

device_summary describe() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0), "finding a CUDA device");
  return {properties.name, properties.totalGlobalMem};
}

} // namespace

cudaStream_t gpu::stream() {
  static const cudaStream_t only = [] {
    cudaStream_t made = nullptr;
    check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    return made;
  }();
  return only;
}

// With unified addressing, the host's pointer to pinned memory is the device's too.
float* gpu::host_result() {
  static float* const only = [] {
    void* made = nullptr;
    check(cudaHostAlloc(&made, sizeof(float), cudaHostAllocMapped), "cudaHostAlloc");
    return static_cast<float*>(made);
  }();
  return only;
}

void* memory::allocate(std::size_t bytes) {
  void* block = nullptr;
  check(cudaMalloc(&block, bytes), "cudaMalloc");
  return block;
}

void memory::release(void* block) noexcept { cudaFree(block); }

void memory::clear(void* block, std::size_t bytes) {
  check(cudaMemsetAsync(block, 0, bytes, gpu::stream()), "cudaMemsetAsync");
  wait();
}

void memory::fill(float* block, const noise& values) { fill_with(block, values); }
void memory::fill(std::uint8_t* block, const noise& values) { fill_with(block, values); }

void memory::copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu::stream()), "copying on the device");
  wait();
}

void memory::read(void* to_host, const void* block, std::size_t offset, std::size_t bytes) {
  const char* from = static_cast<const char*>(block) + offset;
  check(cudaMemcpyAsync(to_host, from, bytes, cudaMemcpyDeviceToHost, gpu::stream()), "copying to the host");
  wait();
}

void memory::wait() {
  check(cudaGetLastError(), "starting a kernel");
  check(cudaStreamSynchronize(gpu::stream()), "waiting for the device");
}

} // namespace bench

int main(int argc, char** argv) { return bench::run_contestant(argc, argv, {.describe = bench::describe}); }
