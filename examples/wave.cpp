// Sound in a cube of rock, by finite differences of radius 4. Each item walks along z with its own column in
// private memory, and gets its neighbours in y and x from a plane in shared memory.
#include "common/image_file.hpp"
#include "common/program.hpp"

#include <ferry/ferry.hpp>

#include <array>
#include <cmath>
#include <cstdio>

namespace {

using ferry::index_t;
using field = ferry::array<float, 3>;

constexpr int radius = 4, tile_height = 8, tile_width = 32;

/// The second derivative to eighth order, from the middle outwards.
constexpr std::array<float, radius + 1> weights{-205.f / 72, 8.f / 5, -1.f / 5, 8.f / 315, -1.f / 560};

/// Cells in a step. The rock is harder below a sloping layer. More than 0.45 would be unstable.
float speed(index_t y, index_t x, index_t n) { return 4 * y > 2 * n + x ? 0.4f : 0.25f; }

/// The pressure is 0 outside the cube.
float pressure(const field& u, index_t z, index_t y, index_t x) {
  const index_t n = u.extent(0);
  return z >= 0 && z < n && y >= 0 && y < n && x >= 0 && x < n ? u(z, y, x) : 0;
}

/// Turns the step before `now` into the one after it.
void step(const field& now, const field& other) {
  const index_t n = now.extent(0);
  const ferry::shape<2> groups(ferry::ceil_div(n, tile_height), ferry::ceil_div(n, tile_width));
  ferry::for_each_group(groups, {tile_height, tile_width}, [=](ferry::item<2> it) {
    auto plane = ferry::shared<float>(it, {tile_height + 2 * radius, tile_width + 2 * radius});
    const auto [y, x] = it.global;
    const index_t row = it.local[0] + radius, place = it.local[1] + radius;
    std::array<float, 2 * radius + 1> column{};
    for (int k = 0; k < radius; ++k) column[radius + 1 + k] = pressure(now, k, y, x);

    for (index_t z = 0; z < n; ++z) {
      for (int k = 0; k < 2 * radius; ++k) column[k] = column[k + 1];
      column.back() = pressure(now, z + radius, y, x);
      plane(row, place) = column[radius];
      if (it.local[0] < radius) {
        plane(row - radius, place) = pressure(now, z, y - radius, x);
        plane(row + tile_height, place) = pressure(now, z, y + tile_height, x);
      }
      if (it.local[1] < radius) {
        plane(row, place - radius) = pressure(now, z, y, x - radius);
        plane(row, place + tile_width) = pressure(now, z, y, x + tile_width);
      }
      it.barrier();
      float laplacian = 3 * weights[0] * column[radius];
      for (int k = 1; k <= radius; ++k)
        laplacian += weights[k] * (column[radius - k] + column[radius + k] + plane(row - k, place) +
                                   plane(row + k, place) + plane(row, place - k) + plane(row, place + k));
      const float c = speed(y, x, n);
      if (y < n && x < n) other(z, y, x) = 2 * column[radius] - other(z, y, x) + c * c * laplacian;
      it.barrier();
    }
  });
}

/// What the scheme conserves. It uses no groups, and so checks `step`.
double energy(const field& now, const field& before) {
  return ferry::sum(now.shape(), [=](index_t z, index_t y, index_t x) {
    double laplacian = 3.0 * weights[0] * before(z, y, x);
    for (int k = -radius; k <= radius; ++k)
      if (k != 0)
        laplacian += weights[std::abs(k)] * (pressure(before, z + k, y, x) + pressure(before, z, y + k, x) +
                                             pressure(before, z, y, x + k));
    const double motion = (now(z, y, x) - before(z, y, x)) / speed(y, x, now.extent(0));
    return motion * motion - now(z, y, x) * laplacian;
  });
}

field pulse(int n) {
  return ferry::generate({n, n, n}, [=](index_t z, index_t y, index_t x) {
    const float dz = z - n * 0.5f, dy = y - n * 0.4f, dx = x - n * 0.5f;
    const float squared = dz * dz + dy * dy + dx * dx;
    return squared < 200 ? std::exp(-squared / 10) : 0;
  });
}

/// The middle plane, in red where the rock is pressed and in blue where it is stretched.
ferry::array<example::rgb, 2> plot(const field& u) {
  const index_t n = u.extent(0);
  const float peak = ferry::reduce(
      {n, n}, 1e-30f, [](float a, float b) { return std::max(a, b); },
      [=](index_t y, index_t x) { return std::abs(u(n / 2, y, x)); });
  return ferry::generate({n, n}, [=](index_t y, index_t x) {
    const float level = 255 * u(n / 2, y, x) / peak, rock = 300 - 200 * speed(y, x, n);
    return example::rgb{example::to_byte(rock + std::min(level, 0.f)),
                        example::to_byte(rock - std::abs(level)),
                        example::to_byte(rock - std::max(level, 0.f))};
  });
}

} // namespace

int main(int argc, char** argv) {
  int n = 200, steps = 240;
  std::string output = "wave.png";
  example::program program("Sends a pulse of sound through two layers of rock, and draws the middle plane.");
  program.option("--size", n, 8, 1024, "Cells to a side");
  program.option("--steps", steps, 1, 1000000, "How many steps in time");
  program.option("-o,--output", output, "A PNG or JPEG file");
  return program.run(argc, argv, [&] {
    example::check_output_name(output);
    field now = pulse(n), before = pulse(n);
    const double first = energy(now, before);
    const double time = example::milliseconds([&] {
      for (int k = 0; k < steps; ++k) {
        step(now, before);
        std::swap(now, before);
      }
    });
    std::printf("%.0f ms with compilation, which is %.0f million cells a second.\n", time,
                1e-3 * now.size() * steps / time);
    std::printf("Energy changed by %.4f%%.\n", 100 * std::abs(energy(now, before) / first - 1));
    example::save_image(output, plot(now));
  });
}
