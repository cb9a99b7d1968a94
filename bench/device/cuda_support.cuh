// What the CUDA peers share.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace bench::gpu {

inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string(action) + ": " + cudaGetErrorString(status));
}

/// All work goes to this one, which pays for no ordering against the default stream.
cudaStream_t stream();

/// Pinned memory for a reduction's result, which a kernel may write.
float* host_result();

constexpr int block_size = 256;

inline unsigned blocks_for(int n, unsigned per_block = block_size) { return (n + per_block - 1) / per_block; }

__device__ inline int thread_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int thread_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

/// Starts a thread for each of `n` items. A failure shows at the next `memory::wait`.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int n, Arguments... arguments) {
  kernel<<<blocks_for(n), block_size, 0, stream()>>>(arguments...);
}

template <class... Parameters, class... Arguments>
void launch_2d(void (*kernel)(Parameters...), int h, int w, Arguments... arguments) {
  const dim3 block(32, block_size / 32), grid(blocks_for(w, block.x), blocks_for(h, block.y));
  kernel<<<grid, block, 0, stream()>>>(arguments...);
}

/// One element of triad.
struct scaled_sum {
  float scale;
  __host__ __device__ float operator()(float b, float c) const { return b + scale * c; }
};

/// The kernel of the launch rows.
[[maybe_unused]] static __global__ void increment(int n, int* count) {
  if (const int i = thread_x(); i < n) count[i] += 1;
}

} // namespace bench::gpu
