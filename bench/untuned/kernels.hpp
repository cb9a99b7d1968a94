// Five kernels of other kinds than the standard ones, each written once. `System` gives arrays and loops.
#pragma once

#include "harness/buffer.hpp"
#include "harness/contestant.hpp"

#include <array>
#include <cmath>
#include <numbers>

namespace bench::untuned {

/// One step of a D2Q9 lattice Boltzmann fluid on a torus, with walls that reflect.
template <class System>
void lattice(trial& t) {
  const int h = t.size.small ? 19 : 700, w = t.size.small ? 45 : 1000;
  const auto from = System::make(random_reals(9 * h * w, 1, 0.05f, 0.15f), 9, h, w);
  const auto to = System::make(buffer<float>(9 * h * w), 9, h, w);
  const auto wall = System::make(
      make_buffer<std::uint8_t>(h * w, [](int i) { return random_fraction(2, i) < 0.02f; }), h, w);
  t.measure([&] {
    System::loop(h, w, [=](int y, int x) {
      constexpr int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
      constexpr int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
      float f[9], density = 0, ux = 0, uy = 0;
      for (int q = 0; q < 9; ++q) {
        f[q] = from(q, (y - cy[q] + h) % h, (x - cx[q] + w) % w);
        density += f[q];
        ux += cx[q] * f[q];
        uy += cy[q] * f[q];
      }
      ux /= density;
      uy /= density;
      for (int q = 0; q < 9; ++q) {
        const float along = 3 * (cx[q] * ux + cy[q] * uy), weight = q == 0  ? 4.f / 9
                                                                    : q < 5 ? 1.f / 9
                                                                            : 1.f / 36;
        const float settled = weight * density * (1 + along + along * along / 2 - 1.5f * (ux * ux + uy * uy));
        to(q, y, x) = wall(y, x) ? f[opposite[q]] : f[q] + 1.2f * (settled - f[q]);
      }
    });
  });
  t.report(to.read());
}

/// A table-driven CRC-32 of each of many records of different lengths.
template <class System>
void checksums(trial& t) {
  const int n = t.size.small ? 103 : 100000, longest = t.size.small ? 21 : 200;
  buffer<std::uint32_t> entries(256);
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    entries[byte] = byte;
    for (int bit = 0; bit < 8; ++bit)
      entries[byte] = (entries[byte] >> 1) ^ (entries[byte] & 1 ? 0xedb88320 : 0);
  }
  const auto table = System::make(entries, 256);
  const auto records = System::make(random_integers<std::uint8_t>(n * longest, 1, 0, 255), n, longest);
  const auto lengths = System::make(random_integers<int>(n, 2, longest / 2, longest), n);
  const auto sums = System::make(buffer<std::uint32_t>(n), n);
  t.measure([&] {
    System::loop(n, [=](int i) {
      std::uint32_t crc = ~0U;
      for (int k = 0; k < lengths(i); ++k) crc = table((crc ^ records(i, k)) & 255) ^ (crc >> 8);
      sums(i) = ~crc;
    });
  });
  t.report(sums.read());
}

struct point {
  float x, y;
};

/// Which of many points lie inside a polygon, by counting crossings.
template <class System>
void polygon(trial& t) {
  const int n = t.size.small ? 1003 : 200000, corners = t.size.small ? 7 : 100;
  const buffer<float> numbers = random_reals(2 * n, 1, -1.f, 1.f);
  buffer<point> cloud(n), star(corners);
  for (int i = 0; i < n; ++i) cloud[i] = {numbers[2 * i], numbers[2 * i + 1]};
  for (int k = 0; k < corners; ++k) {
    const double angle = 2 * std::numbers::pi * k / corners, radius = k % 2 ? 0.5 : 1;
    star[k] = {float(radius * std::cos(angle)), float(radius * std::sin(angle))};
  }
  const auto points = System::make(cloud, n), outline = System::make(star, corners);
  const auto inside = System::make(buffer<std::uint8_t>(n), n);
  t.measure([&] {
    System::loop(n, [=](int i) {
      const point p = points(i);
      bool in = false;
      for (int k = 0, before = corners - 1; k < corners; before = k++) {
        const point a = outline(k), b = outline(before);
        if ((a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x) in = !in;
      }
      inside(i) = in;
    });
  });
  t.report(inside.read());
}

/// Kepler's equation for many orbits, by Newton's method in double precision.
template <class System>
void kepler(trial& t) {
  const int n = t.size.small ? 1003 : 300000;
  const auto mean = System::make(random_reals(n, 1, 0.0, 6.28), n);
  const auto eccentricity = System::make(random_reals(n, 2, 0.0, 0.95), n);
  const auto anomaly = System::make(buffer<double>(n), n);
  t.measure([&] {
    System::loop(n, [=](int i) {
      const double e = eccentricity(i);
      double angle = e > 0.8 ? std::numbers::pi : mean(i), step = 0;
      do {
        step = (angle - e * std::sin(angle) - mean(i)) / (1 - e * std::cos(angle));
        angle -= step;
      } while (std::abs(step) > 1e-12);
      anomaly(i) = angle;
    });
  });
  t.report(anomaly.read());
}

/// The cosine transform of each 8 by 8 block of a picture, as in JPEG.
template <class System>
void blocks(trial& t) {
  const int h = t.size.small ? 24 : 1600, w = t.size.small ? 136 : 2400;
  std::array<std::array<float, 8>, 8> basis{};
  for (int u = 0; u < 8; ++u)
    for (int k = 0; k < 8; ++k) basis[u][k] = float(std::cos((2 * k + 1) * u * std::numbers::pi / 16) / 2);
  const auto picture = System::make(random_integers<std::uint8_t>(h * w, 1, 0, 255), h, w);
  const auto spectrum = System::make(buffer<float>(h * w), h, w);
  t.measure([&] {
    System::loop(h / 8, w / 8, [=](int by, int bx) {
      float half[8][8];
      for (int y = 0; y < 8; ++y)
        for (int u = 0; u < 8; ++u) {
          half[y][u] = 0;
          for (int x = 0; x < 8; ++x) half[y][u] += basis[u][x] * (picture(8 * by + y, 8 * bx + x) - 128);
        }
      for (int v = 0; v < 8; ++v)
        for (int u = 0; u < 8; ++u) {
          float total = 0;
          for (int y = 0; y < 8; ++y) total += basis[v][y] * half[y][u];
          spectrum(8 * by + v, 8 * bx + u) = total;
        }
    });
  });
  t.report(spectrum.read());
}

template <class System>
registration all_rows() {
  return {{"lattice", lattice<System>},
          {"checksums", checksums<System>},
          {"polygon", polygon<System>},
          {"kepler", kepler<System>},
          {"blocks", blocks<System>}};
}

} // namespace bench::untuned
