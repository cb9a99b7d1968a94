// Sizes and input data. Sizes depend on the scale, so no contestant's compiler knows them in advance.
#pragma once

#include "harness/noise.hpp"
#include "harness/scale.hpp"

namespace bench::inputs {

struct triad {
  bench::scale size;
  int n = size.pick(1003, 1 << 25, 1 << 30);
  float scale = 3;
  noise b = noise::integers(n, 1, -100, 100), c = noise::integers(n, 2, -100, 100);
};

struct dot {
  scale size;
  int n = size.pick(1003, 1 << 25, 1 << 30);
  noise a = noise::integers(n, 1, -2, 2), b = noise::integers(n, 2, -2, 2);
};

struct mandelbrot {
  scale size;
  int h = size.pick(61, 2048, 16384), w = size.pick(83, 2048, 16384), limit = size.pick(32, 256, 256);
};

struct black_scholes {
  scale size;
  int n = size.pick(1003, 1 << 22, 1 << 28);
  float rate = 0.02f, volatility = 0.3f;
  noise spot = noise::reals(n, 1, 5, 30), strike = noise::reals(n, 2, 1, 100),
        years = noise::reals(n, 3, 0.25f, 10);
};

struct nbody {
  scale size;
  int n = size.pick(103, 8192, 1 << 18);
  float softening = 0.01f;
  noise x = noise::reals(n, 1, -1, 1), y = noise::reals(n, 2, -1, 1), z = noise::reals(n, 3, -1, 1),
        mass = noise::reals(n, 4, 1.f / n, 2.f / n);
};

struct life {
  scale size;
  int h = size.pick(61, 4096, 32768), w = size.pick(83, 4096, 32768);
  noise cells = noise::integers(h * w, 1, 0, 1);
};

/// The border keeps its temperature.
struct heat {
  scale size;
  int h = size.pick(61, 4096, 16384), w = size.pick(83, 4096, 16384), steps = 20;
  noise start = noise::reals(h * w, 1, 0, 1);
};

struct matmul {
  scale size;
  int n = size.pick(37, 1024, 4096);
  noise a = noise::integers(n * n, 1, -8, 8), b = noise::integers(n * n, 2, -8, 8);
};

struct kmeans {
  scale size;
  int n = size.pick(1003, 1 << 20, 1 << 26), dimension = size.pick(3, 8, 8), k = size.pick(5, 32, 32);
  noise points = noise::integers(n * dimension, 1, 0, 255),
        centres = noise::integers(k * dimension, 2, 0, 255);
};

/// Each launch adds 1 to each of `Items` counters.
template <int Items>
struct launch {
  scale size;
  int n = size.small ? Items / 2 : Items, repeats = size.small ? 10 : 2000;
};

using first_launch = launch<1 << 16>;

} // namespace bench::inputs
