// The standard workloads over plain pointers, which each peer defines. On a device, `dot` and `increment`
// return when they are done, and the rest when they have started.
#pragma once

#include <cstdint>

namespace bench::loops {

void triad(int n, float scale, const float* b, const float* c, float* a);
float dot(int n, const float* a, const float* b);
void mandelbrot(int h, int w, int limit, int* image);
void black_scholes(int n, float rate, float volatility, const float* spot, const float* strike,
                   const float* years, float* price);
void nbody(int n, float softening, const float* x, const float* y, const float* z, const float* mass,
           float* ax, float* ay, float* az);
void life(int h, int w, const std::uint8_t* cells, std::uint8_t* next);
void heat_step(int h, int w, const float* u, float* next);
void matmul(int n, const float* a, const float* b, float* c);
void kmeans(int n, int dimension, int k, const float* points, const float* centres, int* label);
void increment(int n, int* count);

} // namespace bench::loops
