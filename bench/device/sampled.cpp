// The reference for large runs, which a serial loop would take minutes over. It computes only the values that
// are checked, each straight from the inputs' definitions, on all cores.
#include "harness/buffer.hpp"
#include "harness/contestant.hpp"
#include "standard/formulas.hpp"
#include "standard/inputs.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <thread>

namespace bench {
namespace {

/// `value(0)` to `value(count - 1)`.
std::vector<double> in_parallel(int count, const std::function<double(int)>& value) {
  std::vector<double> values(count);
  const int cores = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 32U));
  std::vector<std::jthread> threads(cores);
  for (int first = 0; first < cores; ++first)
    threads[first] = std::jthread([&, first] {
      for (int i = first; i < count; i += cores) values[i] = value(i);
    });
  threads.clear();
  return values;
}

/// Reports the checked part of an array, given its value at each position.
void report(trial& t, int size, const std::function<double(int)>& value) {
  std::vector<int> positions;
  for (const stretch part : t.size.checked_part(size))
    for (int k = 0; k < part.count; ++k) positions.push_back(part.first + k);
  t.report(in_parallel(static_cast<int>(positions.size()), [&](int k) { return value(positions[k]); }));
}

void triad(trial& t) {
  const inputs::triad in{t.size};
  report(t, in.n, [&](int i) { return in.b[i] + in.scale * in.c[i]; });
}

void dot(trial& t) {
  const inputs::dot in{t.size};
  constexpr int block = 1 << 16;
  const std::vector<double> sums = in_parallel((in.n + block - 1) / block, [&](int k) {
    float total = 0;
    for (int i = k * block; i < std::min(in.n, (k + 1) * block); ++i) total += in.a[i] * in.b[i];
    return total;
  });
  t.report(std::array{std::accumulate(sums.begin(), sums.end(), 0.0)});
}

void mandelbrot(trial& t) {
  const inputs::mandelbrot in{t.size};
  report(t, in.h * in.w, [&](int i) {
    const int y = i / in.w, x = i % in.w;
    return escape_time(3.f * x / in.w - 2, 2.f * y / in.h - 1, in.limit);
  });
}

void black_scholes(trial& t) {
  const inputs::black_scholes in{t.size};
  report(t, in.n,
         [&](int i) { return call_price(in.spot[i], in.strike[i], in.years[i], in.rate, in.volatility); });
}

void nbody(trial& t) {
  const inputs::nbody in{t.size};
  const auto stored = [](const noise& values) {
    return make_buffer<float>(values.size, [&](int i) { return values[i]; });
  };
  const buffer<float> x = stored(in.x), y = stored(in.y), z = stored(in.z), mass = stored(in.mass);
  for (const buffer<float>* axis : {&x, &y, &z})
    report(t, in.n, [&](int i) {
      float total = 0;
      for (int j = 0; j < in.n; ++j) {
        const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
        const float square = dx * dx + dy * dy + dz * dz + in.softening;
        total += mass[j] * ((*axis)[j] - (*axis)[i]) / (square * std::sqrt(square));
      }
      return total;
    });
}

void life(trial& t) {
  const inputs::life in{t.size};
  report(t, in.h * in.w, [&](int i) {
    float block = 0;
    for (const int dy : {in.h - 1, 0, 1})
      for (const int dx : {in.w - 1, 0, 1})
        block += in.cells[(i / in.w + dy) % in.h * in.w + (i % in.w + dx) % in.w];
    return block == 3 || (block == 4 && in.cells[i] == 1);
  });
}

/// A cell depends only on those within `steps` of it, so a window with a fixed rim gives its value.
void heat(trial& t) {
  const inputs::heat in{t.size};
  report(t, in.h * in.w, [&](int cell) {
    const int row = cell / in.w, top = std::max(row - in.steps, 0),
              h = std::min(row + in.steps + 1, in.h) - top;
    const int column = cell % in.w, left = std::max(column - in.steps, 0),
              w = std::min(column + in.steps + 1, in.w) - left;
    buffer<float> u =
        make_buffer<float>(h * w, [&](int i) { return in.start[(top + i / w) * in.w + left + i % w]; });
    buffer<float> next = u;
    for (int step = 0; step < in.steps; ++step, u.swap(next))
      for (int y = 1; y < h - 1; ++y)
        for (int i = y * w + 1; i < y * w + w - 1; ++i)
          next[i] = 0.2f * (u[i] + u[i - w] + u[i + w] + u[i - 1] + u[i + 1]);
    return u[(row - top) * w + column - left];
  });
}

void matmul(trial& t) {
  const inputs::matmul in{t.size};
  report(t, in.n * in.n, [&](int i) {
    float total = 0;
    for (int k = 0; k < in.n; ++k) total += in.a[i / in.n * in.n + k] * in.b[k * in.n + i % in.n];
    return total;
  });
}

void kmeans(trial& t) {
  const inputs::kmeans in{t.size};
  report(t, in.n, [&](int i) {
    std::vector<float> distances(in.k);
    for (int at = 0; at < in.k * in.dimension; ++at) {
      const float gap = in.points[i * in.dimension + at % in.dimension] - in.centres[at];
      distances[at / in.dimension] += gap * gap;
    }
    return std::ranges::min_element(distances) - distances.begin();
  });
}

template <int Items>
void launch(trial& t) {
  const inputs::launch<Items> in{t.size};
  report(t, in.n, [&](int) { return in.repeats; });
}

const registration rows{
    {"triad", triad},
    {"dot", dot},
    {"mandelbrot", mandelbrot},
    {"black_scholes", black_scholes},
    {"nbody", nbody},
    {"life", life},
    {"heat", heat},
    {"matmul", matmul},
    {"kmeans", kmeans},
    {"launch_tiny", launch<64>},
    {"launch_medium", launch<1 << 16>},
};

} // namespace
} // namespace bench
