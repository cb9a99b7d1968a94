// Sizes and input data. Sizes depend on `small`, so no contestant's compiler knows them in advance.
#pragma once

#include "harness/buffer.hpp"

namespace bench::inputs {

struct triad {
  bool small;
  int n = small ? 1003 : 1 << 25;
  float scale = 3;
  buffer<float> b = random_integers(n, 1, -100, 100), c = random_integers(n, 2, -100, 100);
};

struct dot {
  bool small;
  int n = small ? 1003 : 1 << 25;
  buffer<float> a = random_integers(n, 1, -2, 2), b = random_integers(n, 2, -2, 2);
};

struct mandelbrot {
  bool small;
  int h = small ? 61 : 2048, w = small ? 83 : 2048, limit = small ? 32 : 256;
};

struct black_scholes {
  bool small;
  int n = small ? 1003 : 1 << 22;
  float rate = 0.02f, volatility = 0.3f;
  buffer<float> spot = random_reals(n, 1, 5.f, 30.f), strike = random_reals(n, 2, 1.f, 100.f),
                years = random_reals(n, 3, 0.25f, 10.f);
};

struct nbody {
  bool small;
  int n = small ? 103 : 8192;
  float softening = 0.01f;
  buffer<float> x = random_reals(n, 1, -1.f, 1.f), y = random_reals(n, 2, -1.f, 1.f),
                z = random_reals(n, 3, -1.f, 1.f), mass = random_reals(n, 4, 1.f / n, 2.f / n);
};

struct life {
  bool small;
  int h = small ? 61 : 4096, w = small ? 83 : 4096;
  buffer<std::uint8_t> cells = random_integers<std::uint8_t>(h * w, 1, 0, 1);
};

/// The border keeps its temperature.
struct heat {
  bool small;
  int h = small ? 61 : 4096, w = small ? 83 : 4096, steps = 20;
  buffer<float> start = random_reals(h * w, 1, 0.f, 1.f);
};

struct matmul {
  bool small;
  int n = small ? 37 : 1024;
  buffer<float> a = random_integers(n * n, 1, -8, 8), b = random_integers(n * n, 2, -8, 8);
};

struct kmeans {
  bool small;
  int n = small ? 1003 : 1 << 20, dimension = small ? 3 : 8, k = small ? 5 : 32;
  buffer<float> points = random_integers(n * dimension, 1, 0, 255),
                centres = random_integers(k * dimension, 2, 0, 255);
};

/// Each launch adds 1 to each of `Items` counters.
template <int Items>
struct launch {
  bool small;
  int n = small ? Items / 2 : Items, repeats = small ? 10 : 2000;
};

} // namespace bench::inputs
