// The group workloads in CUDA C++: the code of the Ferry kernels with 32-bit indices, `__restrict__` and no bounds
// checks.
#include "device/cuda_support.cuh"
#include "groups/inputs.hpp"
#include "groups/loops.hpp"

namespace bench::kernels {
namespace {

using gpu::thread_x;
using inputs::group_size;
using inputs::tile;
using input = const float* __restrict__;
using output = float* __restrict__;

static_assert(group_size == gpu::block_size && inputs::bins == group_size);

__global__ void group_matmul(int n, input a, input b, output c) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int y = threadIdx.y, x = threadIdx.x, row = gpu::thread_y(), column = thread_x();
  float total = 0;
  for (int start = 0; start < n; start += tile) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) total += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = total;
}

__global__ void tree_sum(input values, output totals) {
  __shared__ float partial[group_size];
  const int i = threadIdx.x;
  partial[i] = values[thread_x()];
  __syncthreads();
  for (int distance = group_size / 2; distance > 0; distance /= 2) {
    if (i < distance) partial[i] += partial[i + distance];
    __syncthreads();
  }
  if (i == 0) totals[blockIdx.x] = partial[0];
}

__global__ void group_scan(input values, output running) {
  __shared__ float partial[group_size];
  const int i = threadIdx.x;
  partial[i] = values[thread_x()];
  __syncthreads();
  for (int distance = 1; distance < group_size; distance *= 2) {
    const float before = i >= distance ? partial[i - distance] : 0;
    __syncthreads();
    partial[i] += before;
    __syncthreads();
  }
  running[thread_x()] = partial[i];
}

__global__ void histogram(int n, const std::uint8_t* __restrict__ bytes, int* __restrict__ counts) {
  __shared__ int own[inputs::bins];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_x(); i < n; i += gridDim.x * group_size) atomicAdd(&own[bytes[i]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

} // namespace
} // namespace bench::kernels

namespace bench::loops {

using inputs::tile;

void group_matmul(int n, const float* a, const float* b, float* c) {
  kernels::group_matmul<<<dim3(n / tile, n / tile), dim3(tile, tile), 0, gpu::stream()>>>(n, a, b, c);
}

void tree_sum(int n, const float* values, float* totals) { gpu::launch(kernels::tree_sum, n, values, totals); }

void group_scan(int n, const float* values, float* running) { gpu::launch(kernels::group_scan, n, values, running); }

void histogram(int groups, int n, const std::uint8_t* bytes, int* counts) {
  gpu::launch(kernels::histogram, groups * inputs::group_size, n, bytes, counts);
}

} // namespace bench::loops
