// Draws the Mandelbrot set, and times one function in a serial loop, under OpenMP and under Ferry.
#include "common/image_file.hpp"
#include "common/program.hpp"

#include <ferry/ferry.hpp>

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

using ferry::index_t;

struct view {
  int width = 1600, height = 1000, iterations = 500;
  double x = -0.7453, y = 0.1127, span = 0.012;
};

/// The steps that a pixel's point takes to escape, with a fraction that hides the bands. 0 if it stays.
float escape_time(const view& v, index_t row, index_t column) {
  const float scale = float(v.span) / v.width;
  const float cx = float(v.x) + (column - 0.5f * v.width) * scale;
  const float cy = float(v.y) - (row - 0.5f * v.height) * scale;
  float x = 0, y = 0;
  for (int k = 0; k < v.iterations; ++k) {
    const float norm = x * x + y * y;
    if (norm > 256) return k + 5 - std::log2(std::log2(norm));
    const float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  return 0;
}

/// Runs up and down the palette, ever more slowly.
example::rgb shade(float steps) {
  return example::glow(steps > 0 ? 0.5f - 0.5f * std::cos(2.6f * std::log(steps / 32)) : 0);
}

/// The best of a few runs, or one run if it is long.
template <class F>
double best_time(F work) {
  double best = INFINITY, spent = 0;
  for (int run = 0; run < 5 && spent < 1000; ++run) {
    const double time = example::milliseconds(work);
    best = std::min(best, time);
    spent += time;
  }
  return best;
}

void draw(const view v, const std::string& output) {
  example::check_output_name(output);
  const int h = v.height, w = v.width;
  std::printf("Mandelbrot, %d x %d, up to %d iterations, on %s with %d threads\n", w, h, v.iterations,
              ferry::default_device().name().c_str(), ferry::default_device().compute_units());

  const ferry::array<float, 2> steps(h, w);
  const auto with_ferry = [&] {
    ferry::for_each({h, w}, [=](index_t y, index_t x) { steps(y, x) = escape_time(v, y, x); });
  };
  const double first = example::milliseconds(with_ferry);
  const double ferry_time = best_time(with_ferry);

  std::vector<float> serial_steps(steps.size()), openmp_steps(steps.size());
  const double serial_time = best_time([&] {
    for (index_t y = 0; y < h; ++y)
      for (index_t x = 0; x < w; ++x) serial_steps[y * w + x] = escape_time(v, y, x);
  });
  const double openmp_time = best_time([&] {
#pragma omp parallel for schedule(dynamic)
    for (index_t y = 0; y < h; ++y)
      for (index_t x = 0; x < w; ++x) openmp_steps[y * w + x] = escape_time(v, y, x);
  });

  std::printf("  serial loop %9.2f ms\n", serial_time);
  std::printf("  OpenMP      %9.2f ms  %5.1fx the serial loop's speed\n", openmp_time,
              serial_time / openmp_time);
  std::printf("  Ferry       %9.2f ms  %5.1fx the serial loop's speed, %.1fx OpenMP's\n", ferry_time,
              serial_time / ferry_time, openmp_time / ferry_time);
  std::printf("  Ferry's first launch, with compilation, took %.0f ms\n", first);

  // Only log2 may round differently.
  const long different = ferry::sum({h, w}, [&](index_t y, index_t x) {
    const float expected = serial_steps[y * w + x];
    return long{std::abs(steps(y, x) - expected) > 1e-5f * expected || openmp_steps[y * w + x] != expected};
  });
  if (different > 0)
    throw std::runtime_error(std::to_string(different) + " pixels differ from the serial loop's");
  std::puts("All three give the same picture.");

  example::save_image(output,
                      ferry::generate({h, w}, [=](index_t y, index_t x) { return shade(steps(y, x)); }));
}

} // namespace

int main(int argc, char** argv) {
  view v;
  std::string output = "mandelbrot.png";
  example::program program("Draws the Mandelbrot set, and times a serial loop, OpenMP and Ferry.");
  program.option("--width", v.width, 1, 16384, "In pixels");
  program.option("--height", v.height, 1, 16384, "In pixels");
  program.option("--iterations", v.iterations, 1, 1000000, "The most steps for one pixel");
  program.option("-x", v.x, -4, 4, "The real part of the centre");
  program.option("-y", v.y, -4, 4, "The imaginary part of the centre");
  program.option("--span", v.span, 1e-5, 16,
                 "The width of the view; -x -0.6 -y 0 --span 4 shows the whole set");
  program.option("-o,--output", output, "A PNG or JPEG file");
  return program.run(argc, argv, [&] { draw(v, output); });
}
