// Two disc galaxies pass each other. Every star pulls on every other.
#include "common/image_file.hpp"
#include "common/program.hpp"
#include "common/random.hpp"

#include <ferry/ferry.hpp>

#include <cstdio>

namespace {

using ferry::index_t;

struct vec3 {
  float x, y, z;
};

vec3 operator+(vec3 a, vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
vec3 operator-(vec3 a, vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
vec3 operator*(float s, vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
float dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

struct body {
  vec3 position, velocity;
  float mass;
};

constexpr float time_step = 0.02f, disc_mass = 0.1f;

/// Softened, so that close passes stay finite.
float inverse_distance(vec3 offset) { return 1 / std::sqrt(dot(offset, offset) + 0.02f); }

/// Bodies 0 and 1 are the cores. The others circle them in turn.
body make_body(index_t i, int count) {
  const float side = i % 2 == 0 ? 1 : -1;
  const body core{side * vec3{2, 0.9f, 0}, side * vec3{-0.42f, 0.1f, 0}, 1};
  if (i < 2) return core;
  const float radius = 0.1f + 0.9f * example::uniform(i, 0), angle = example::random_angle(i, 1);
  const vec3 out{std::cos(angle), std::sin(angle), 0}, along{-out.y, out.x, 0};
  const vec3 offset = radius * out + vec3{0, 0, 0.02f * example::normal(i, 2)};
  const float inverse = inverse_distance(offset);
  const float speed = radius * inverse * std::sqrt((core.mass + disc_mass * radius) * inverse);
  return {core.position + offset, core.velocity + speed * along, 2 * disc_mass / count};
}

/// One leapfrog step: drift, kick, drift.
void advance(const ferry::array<body>& bodies) {
  const index_t n = bodies.size();
  const auto drift = [=](index_t i) {
    bodies[i].position = bodies[i].position + time_step / 2 * bodies[i].velocity;
  };
  ferry::for_each(n, drift);
  ferry::for_each(n, [=](index_t i) {
    vec3 pull{};
    for (index_t j = 0; j < n; ++j) {
      const vec3 offset = bodies[j].position - bodies[i].position;
      const float inverse = inverse_distance(offset);
      pull = pull + bodies[j].mass * inverse * inverse * inverse * offset;
    }
    bodies[i].velocity = bodies[i].velocity + time_step * pull;
  });
  ferry::for_each(n, drift);
}

double energy(const ferry::array<body>& bodies) {
  return ferry::sum(bodies.size(), [=](index_t i) {
    const body self = bodies[i];
    double potential = 0;
    for (index_t j = 0; j < bodies.size(); ++j)
      if (j != i) potential -= bodies[j].mass * inverse_distance(bodies[j].position - self.position);
    return self.mass * (dot(self.velocity, self.velocity) + potential) / 2;
  });
}

/// The view from above, with each star as a small spot of light.
ferry::array<example::rgb, 2> photograph(const ferry::array<body>& bodies, int size) {
  const ferry::array<float, 2> light(size, size);
  for (const body& star : bodies.read()) {
    const float x = (0.5f + star.position.x / 8) * size, y = (0.5f - star.position.y / 8) * size;
    for (int row = std::max(0, int(y) - 6); row < std::min(size, int(y) + 7); ++row)
      for (int column = std::max(0, int(x) - 6); column < std::min(size, int(x) + 7); ++column) {
        const float spread = 1 + (row - y) * (row - y) + (column - x) * (column - x);
        light(row, column) += 1 / (spread * std::sqrt(spread));
      }
  }
  const float exposure = 0.01f * size * size / bodies.size();
  return ferry::generate(light.shape(), [=](index_t y, index_t x) {
    return example::glow(1 - std::exp(-exposure * light(y, x)));
  });
}

} // namespace

int main(int argc, char** argv) {
  int count = 8192, steps = 350, size = 900;
  std::string output = "nbody.png";
  example::program program("Simulates two galaxies that pass each other, and draws them.");
  program.option("--bodies", count, 2, 1000000, "How many stars");
  program.option("--steps", steps, 0, 1000000, "How many time steps");
  program.option("--size", size, 1, 8192, "The picture's side, in pixels");
  program.option("-o,--output", output, "A PNG or JPEG file");
  return program.run(argc, argv, [&] {
    example::check_output_name(output);
    const auto bodies = ferry::generate(count, [=](index_t i) { return make_body(i, count); });
    const double before = energy(bodies);
    const double time = example::milliseconds([&] {
      for (int step = 0; step < steps; ++step) advance(bodies);
    });
    std::printf("%d steps of %d bodies took %.0f ms, with compilation.\n", steps, count, time);
    std::printf("Energy changed by %.3f%%.\n", 100 * std::abs(energy(bodies) / before - 1));
    example::save_image(output, photograph(bodies, size));
  });
}
