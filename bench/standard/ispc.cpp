// Spreads the functions of kernels.ispc over the cores with OpenMP.
#include "standard/loops.hpp"

#include <omp.h>

#include <algorithm>

extern "C" {
void ispc_triad(int first, int last, float scale, const float* b, const float* c, float* a);
float ispc_dot(int first, int last, const float* a, const float* b);
void ispc_mandelbrot(int y, int h, int w, int limit, int* image);
void ispc_black_scholes(int first, int last, float rate, float volatility, const float* spot,
                        const float* strike, const float* years, float* price);
void ispc_nbody(int first, int last, int n, float softening, const float* x, const float* y, const float* z,
                const float* mass, float* ax, float* ay, float* az);
void ispc_life(int y, int h, int w, const std::uint8_t* cells, std::uint8_t* next);
void ispc_heat(int y, int w, const float* u, float* next);
void ispc_matmul(int y, int n, const float* a, const float* b, float* c);
void ispc_kmeans(int first, int last, int dimension, int k, const float* points, const float* centres,
                 int* label);
void ispc_increment(int first, int last, int* count);
}

namespace bench::loops {
namespace {

/// Calls `kernel` on this thread's share of `n` items, which starts on a cache line.
template <class Kernel, class... Arguments>
auto run_share(int n, Kernel kernel, Arguments... arguments) {
  const int threads = omp_get_num_threads(), share = ((n + threads - 1) / threads + 15) / 16 * 16;
  const int first = std::min(n, omp_get_thread_num() * share);
  return kernel(first, std::min(n, first + share), arguments...);
}

} // namespace

void triad(int n, float scale, const float* b, const float* c, float* a) {
#pragma omp parallel
  run_share(n, ispc_triad, scale, b, c, a);
}

float dot(int n, const float* a, const float* b) {
  float total = 0;
#pragma omp parallel reduction(+ : total)
  total += run_share(n, ispc_dot, a, b);
  return total;
}

void mandelbrot(int h, int w, int limit, int* image) {
#pragma omp parallel for schedule(dynamic)
  for (int y = 0; y < h; ++y) ispc_mandelbrot(y, h, w, limit, image);
}

void black_scholes(int n, float rate, float volatility, const float* spot, const float* strike,
                   const float* years, float* price) {
#pragma omp parallel
  run_share(n, ispc_black_scholes, rate, volatility, spot, strike, years, price);
}

void nbody(int n, float softening, const float* x, const float* y, const float* z, const float* mass,
           float* ax, float* ay, float* az) {
#pragma omp parallel
  run_share(n, ispc_nbody, n, softening, x, y, z, mass, ax, ay, az);
}

void life(int h, int w, const std::uint8_t* cells, std::uint8_t* next) {
#pragma omp parallel for
  for (int y = 0; y < h; ++y) ispc_life(y, h, w, cells, next);
}

void heat_step(int h, int w, const float* u, float* next) {
#pragma omp parallel for
  for (int y = 1; y < h - 1; ++y) ispc_heat(y, w, u, next);
}

void matmul(int n, const float* a, const float* b, float* c) {
#pragma omp parallel for
  for (int y = 0; y < n; ++y) ispc_matmul(y, n, a, b, c);
}

void kmeans(int n, int dimension, int k, const float* points, const float* centres, int* label) {
#pragma omp parallel
  run_share(n, ispc_kmeans, dimension, k, points, centres, label);
}

void increment(int n, int* count) {
#pragma omp parallel
  run_share(n, ispc_increment, count);
}

} // namespace bench::loops
