// The standard workloads in CUDA C++: the code of the Ferry kernels with a thread for each item, 32-bit
// indices, `__restrict__` and no bounds checks. Division and square root are nvcc's default, correctly
// rounded.
#include "device/cuda_support.cuh"
#include "standard/formulas.hpp"
#include "standard/loops.hpp"
#include "standard/peer_memory.hpp"

namespace bench::kernels {
namespace {

using gpu::thread_x;
using gpu::thread_y;
using input = const float* __restrict__;
using output = float* __restrict__;

__global__ void triad(int n, float scale, input b, input c, output a) {
  if (const int i = thread_x(); i < n) a[i] = b[i] + scale * c[i];
}

__device__ float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0U, value, distance);
  return value;
}

/// A grid that just fills the device strides over the arrays, with 16-byte loads.
__global__ void dot(int n, input a, input b, float* total) {
  constexpr int warps = gpu::block_size / 32;
  __shared__ float partial[warps];
  float sum = 0;
  for (int i = thread_x(); i < n / 4; i += gridDim.x * blockDim.x) {
    const float4 p = reinterpret_cast<const float4*>(a)[i], q = reinterpret_cast<const float4*>(b)[i];
    sum += p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w;
  }
  if (const int i = n / 4 * 4 + thread_x(); i < n) sum += a[i] * b[i];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(threadIdx.x < warps ? partial[threadIdx.x] : 0);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

__global__ void mandelbrot(int h, int w, int limit, int* __restrict__ image) {
  const int y = thread_y(), x = thread_x();
  if (y < h && x < w) image[y * w + x] = escape_time(3.f * x / w - 2, 2.f * y / h - 1, limit);
}

__global__ void black_scholes(int n, float rate, float volatility, input spot, input strike, input years,
                              output price) {
  if (const int i = thread_x(); i < n) price[i] = call_price(spot[i], strike[i], years[i], rate, volatility);
}

__global__ void nbody(int n, float softening, input x, input y, input z, input mass, output ax, output ay,
                      output az) {
  const int i = thread_x();
  if (i >= n) return;
  float sx = 0, sy = 0, sz = 0;
  for (int j = 0; j < n; ++j) {
    const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
    const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + softening);
    const float pull = mass[j] * inverse * inverse * inverse;
    sx += pull * dx;
    sy += pull * dy;
    sz += pull * dz;
  }
  ax[i] = sx;
  ay[i] = sy;
  az[i] = sz;
}

__global__ void life(int h, int w, const std::uint8_t* __restrict__ cells, std::uint8_t* __restrict__ next) {
  const int y = thread_y(), x = thread_x();
  if (y >= h || x >= w) return;
  const int up = (y + h - 1) % h * w, row = y * w, down = (y + 1) % h * w, left = (x + w - 1) % w,
            right = (x + 1) % w;
  const int around = cells[up + left] + cells[up + x] + cells[up + right] + cells[row + left] +
                     cells[row + right] + cells[down + left] + cells[down + x] + cells[down + right];
  next[row + x] = around == 3 || (around == 2 && cells[row + x]);
}

/// The grid covers the border too, which keeps each warp's accesses aligned.
__global__ void heat_step(int h, int w, input u, output next) {
  const int y = thread_y(), x = thread_x(), i = y * w + x;
  if (y > 0 && y < h - 1 && x > 0 && x < w - 1)
    next[i] = 0.2f * (u[i] + u[i - w] + u[i + w] + u[i - 1] + u[i + 1]);
}

__global__ void matmul(int n, input a, input b, output c) {
  const int y = thread_y(), x = thread_x();
  if (y >= n || x >= n) return;
  float total = 0;
  for (int k = 0; k < n; ++k) total += a[y * n + k] * b[k * n + x];
  c[y * n + x] = total;
}

__global__ void kmeans(int n, int dimension, int k, input points, input centres, int* __restrict__ label) {
  const int i = thread_x();
  if (i >= n) return;
  float least = INFINITY;
  int nearest = 0;
  for (int c = 0; c < k; ++c) {
    float distance = 0;
    for (int d = 0; d < dimension; ++d) {
      const float gap = points[i * dimension + d] - centres[c * dimension + d];
      distance += gap * gap;
    }
    if (distance < least) {
      least = distance;
      nearest = c;
    }
  }
  label[i] = nearest;
}

} // namespace
} // namespace bench::kernels

namespace bench::loops {

using gpu::check;
using gpu::launch;
using gpu::launch_2d;

void triad(int n, float scale, const float* b, const float* c, float* a) {
  launch(kernels::triad, n, n, scale, b, c, a);
}

float dot(int n, const float* a, const float* b) {
  static float* const total = static_cast<float*>(memory::allocate(sizeof(float)));
  static const int threads = [] {
    int units = 0, blocks = 0;
    check(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0), "counting multiprocessors");
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernels::dot, gpu::block_size, 0),
          "counting resident blocks");
    return units * blocks * gpu::block_size;
  }();
  check(cudaMemsetAsync(total, 0, sizeof(float), gpu::stream()), "cudaMemsetAsync");
  launch(kernels::dot, threads, n, a, b, total);
  memory::read(gpu::host_result(), total, 0, sizeof(float));
  return *gpu::host_result();
}

void mandelbrot(int h, int w, int limit, int* image) {
  launch_2d(kernels::mandelbrot, h, w, h, w, limit, image);
}

void black_scholes(int n, float rate, float volatility, const float* spot, const float* strike,
                   const float* years, float* price) {
  launch(kernels::black_scholes, n, n, rate, volatility, spot, strike, years, price);
}

void nbody(int n, float softening, const float* x, const float* y, const float* z, const float* mass,
           float* ax, float* ay, float* az) {
  launch(kernels::nbody, n, n, softening, x, y, z, mass, ax, ay, az);
}

void life(int h, int w, const std::uint8_t* cells, std::uint8_t* next) {
  launch_2d(kernels::life, h, w, h, w, cells, next);
}

void heat_step(int h, int w, const float* u, float* next) {
  launch_2d(kernels::heat_step, h, w, h, w, u, next);
}

void matmul(int n, const float* a, const float* b, float* c) { launch_2d(kernels::matmul, n, n, n, a, b, c); }

void kmeans(int n, int dimension, int k, const float* points, const float* centres, int* label) {
  launch(kernels::kmeans, n, n, dimension, k, points, centres, label);
}

void increment(int n, int* count) {
  launch(gpu::increment, n, n, count);
  memory::wait();
}

} // namespace bench::loops
