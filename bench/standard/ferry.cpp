// The standard workloads in Ferry, with its defaults.
#include "harness/contestant.hpp"
#include "standard/formulas.hpp"
#include "standard/inputs.hpp"

#include <ferry/ferry.hpp>

#include <array>

namespace bench {
namespace {

using ferry::array;
using ferry::index_t;

void triad(trial& t) {
  const inputs::triad in{t.small};
  const array<float> a(in.n), b(in.b), c(in.c);
  const float scale = in.scale;
  t.measure([&] { ferry::for_each(in.n, [=](index_t i) { a[i] = b[i] + scale * c[i]; }); });
  t.report(a.read());
}

void dot(trial& t) {
  const inputs::dot in{t.small};
  const array<float> a(in.a), b(in.b);
  float total = 0;
  t.measure([&] { total = ferry::sum(in.n, [=](index_t i) { return a[i] * b[i]; }); });
  t.report(std::array{total});
}

void mandelbrot(trial& t) {
  const inputs::mandelbrot in{t.small};
  const int h = in.h, w = in.w, limit = in.limit;
  const array<int, 2> image(h, w);
  t.measure([&] {
    ferry::for_each({h, w}, [=](index_t y, index_t x) {
      image(y, x) = escape_time(3.f * x / w - 2, 2.f * y / h - 1, limit);
    });
  });
  t.report(image.read());
}

void black_scholes(trial& t) {
  const inputs::black_scholes in{t.small};
  const array<float> spot(in.spot), strike(in.strike), years(in.years), price(in.n);
  const float rate = in.rate, volatility = in.volatility;
  t.measure([&] {
    ferry::for_each(
        in.n, [=](index_t i) { price[i] = call_price(spot[i], strike[i], years[i], rate, volatility); });
  });
  t.report(price.read());
}

void nbody(trial& t) {
  const inputs::nbody in{t.small};
  const int n = in.n;
  const float softening = in.softening;
  const array<float> x(in.x), y(in.y), z(in.z), mass(in.mass), ax(n), ay(n), az(n);
  t.measure([&] {
    ferry::for_each(n, [=](index_t i) {
      float sx = 0, sy = 0, sz = 0;
      for (int j = 0; j < n; ++j) {
        const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
        const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
        const float pull = mass[j] * inverse * inverse * inverse;
        sx += pull * dx;
        sy += pull * dy;
        sz += pull * dz;
      }
      ax[i] = sx;
      ay[i] = sy;
      az[i] = sz;
    });
  });
  for (const auto* axis : {&ax, &ay, &az}) t.report(axis->read());
}

void life(trial& t) {
  const inputs::life in{t.small};
  const int h = in.h, w = in.w;
  const array<std::uint8_t, 2> cells(in.cells.data(), h, w), next(h, w);
  t.measure([&] {
    ferry::for_each({h, w}, [=](index_t y, index_t x) {
      const index_t up = (y + h - 1) % h, down = (y + 1) % h, left = (x + w - 1) % w, right = (x + 1) % w;
      const int around = cells(up, left) + cells(up, x) + cells(up, right) + cells(y, left) +
                         cells(y, right) + cells(down, left) + cells(down, x) + cells(down, right);
      next(y, x) = around == 3 || (around == 2 && cells(y, x));
    });
  });
  t.report(next.read());
}

void heat(trial& t) {
  const inputs::heat in{t.small};
  array<float, 2> u(in.h, in.w), next(in.start.data(), in.h, in.w);
  const auto run = [&] {
    for (int step = 0; step < in.steps; ++step) {
      ferry::for_each({in.h - 2, in.w - 2}, [=](index_t row, index_t column) {
        const index_t y = row + 1, x = column + 1;
        next(y, x) = 0.2f * (u(y, x) + u(y - 1, x) + u(y + 1, x) + u(y, x - 1) + u(y, x + 1));
      });
      u.swap(next);
    }
  };
  t.measure(run, [&] { u.assign(in.start); });
  t.report(u.read());
}

void matmul(trial& t) {
  const inputs::matmul in{t.small};
  const int n = in.n;
  const array<float, 2> a(in.a.data(), n, n), b(in.b.data(), n, n), c(n, n);
  t.measure([&] {
    ferry::for_each({n, n}, [=](index_t y, index_t x) {
      float total = 0;
      for (int k = 0; k < n; ++k) total += a(y, k) * b(k, x);
      c(y, x) = total;
    });
  });
  t.report(c.read());
}

void kmeans(trial& t) {
  const inputs::kmeans in{t.small};
  const int dimension = in.dimension, k = in.k;
  const array<float, 2> points(in.points.data(), in.n, dimension), centres(in.centres.data(), k, dimension);
  const array<int> label(in.n);
  t.measure([&] {
    ferry::for_each(in.n, [=](index_t i) {
      float least = INFINITY;
      int nearest = 0;
      for (int c = 0; c < k; ++c) {
        float distance = 0;
        for (int d = 0; d < dimension; ++d) {
          const float gap = points(i, d) - centres(c, d);
          distance += gap * gap;
        }
        if (distance < least) {
          least = distance;
          nearest = c;
        }
      }
      label[i] = nearest;
    });
  });
  t.report(label.read());
}

template <int Items>
void launch(trial& t) {
  const inputs::launch<Items> in{t.small};
  const array<int> count(in.n);
  const auto run = [&] {
    for (int r = 0; r < in.repeats; ++r) ferry::for_each(in.n, [=](index_t i) { count[i] += 1; });
  };
  t.measure(run, [&] { count.fill(0); });
  t.seconds /= in.repeats;
  t.report(count.read());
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
