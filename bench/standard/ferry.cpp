// The standard workloads in Ferry, with its defaults.
#include "harness/ferry_arrays.hpp"
#include "standard/formulas.hpp"
#include "standard/inputs.hpp"

#include <array>

namespace bench {
namespace {

void triad(trial& t) {
  const inputs::triad in{t.size};
  const array<float> a(in.n), b = make(in.b), c = make(in.c);
  const float scale = in.scale;
  t.measure([&] { ferry::for_each(in.n, [=](index_t i) { a[i] = b[i] + scale * c[i]; }); });
  report(t, a);
}

void dot(trial& t) {
  const inputs::dot in{t.size};
  const array<float> a = make(in.a), b = make(in.b);
  float total = 0;
  t.measure([&] { total = ferry::sum(in.n, [=](index_t i) { return a[i] * b[i]; }); });
  t.report(std::array{total});
}

void mandelbrot(trial& t) {
  const inputs::mandelbrot in{t.size};
  const int h = in.h, w = in.w, limit = in.limit;
  const array<int, 2> image(h, w);
  t.measure([&] {
    ferry::for_each({h, w}, [=](index_t y, index_t x) {
      image(y, x) = escape_time(3.f * x / w - 2, 2.f * y / h - 1, limit);
    });
  });
  report(t, image);
}

void black_scholes(trial& t) {
  const inputs::black_scholes in{t.size};
  const array<float> spot = make(in.spot), strike = make(in.strike), years = make(in.years), price(in.n);
  const float rate = in.rate, volatility = in.volatility;
  t.measure([&] {
    ferry::for_each(
        in.n, [=](index_t i) { price[i] = call_price(spot[i], strike[i], years[i], rate, volatility); });
  });
  report(t, price);
}

void nbody(trial& t) {
  const inputs::nbody in{t.size};
  const int n = in.n;
  const float softening = in.softening;
  const array<float> x = make(in.x), y = make(in.y), z = make(in.z), mass = make(in.mass), ax(n), ay(n),
                     az(n);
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
  for (const auto* axis : {&ax, &ay, &az}) report(t, *axis);
}

void life(trial& t) {
  const inputs::life in{t.size};
  const int h = in.h, w = in.w;
  const array<std::uint8_t, 2> cells = make<std::uint8_t>(in.cells).reshape(h, w), next(h, w);
  t.measure([&] {
    ferry::for_each({h, w}, [=](index_t y, index_t x) {
      const index_t up = (y + h - 1) % h, down = (y + 1) % h, left = (x + w - 1) % w, right = (x + 1) % w;
      const int around = cells(up, left) + cells(up, x) + cells(up, right) + cells(y, left) +
                         cells(y, right) + cells(down, left) + cells(down, x) + cells(down, right);
      next(y, x) = around == 3 || (around == 2 && cells(y, x));
    });
  });
  report(t, next);
}

void heat(trial& t) {
  const inputs::heat in{t.size};
  const array<float, 2> start = make(in.start).reshape(in.h, in.w);
  array<float, 2> u(in.h, in.w), next = make(in.start).reshape(in.h, in.w);
  const auto run = [&] {
    for (int step = 0; step < in.steps; ++step) {
      ferry::for_each({in.h - 2, in.w - 2}, [=](index_t row, index_t column) {
        const index_t y = row + 1, x = column + 1;
        next(y, x) = 0.2f * (u(y, x) + u(y - 1, x) + u(y + 1, x) + u(y, x - 1) + u(y, x + 1));
      });
      u.swap(next);
    }
  };
  // The reset is a kernel too, or the first step would bring `u` from the host.
  t.measure(run, [&] { ferry::for_each(u.shape(), [=](index_t y, index_t x) { u(y, x) = start(y, x); }); });
  report(t, u);
}

void matmul(trial& t) {
  const inputs::matmul in{t.size};
  const int n = in.n;
  const array<float, 2> a = make(in.a).reshape(n, n), b = make(in.b).reshape(n, n), c(n, n);
  t.measure([&] {
    ferry::for_each({n, n}, [=](index_t y, index_t x) {
      float total = 0;
      for (int k = 0; k < n; ++k) total += a(y, k) * b(k, x);
      c(y, x) = total;
    });
  });
  report(t, c);
}

void kmeans(trial& t) {
  const inputs::kmeans in{t.size};
  const int dimension = in.dimension, k = in.k;
  const array<float, 2> points = make(in.points).reshape(in.n, dimension),
                        centres = make(in.centres).reshape(k, dimension);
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
  report(t, label);
}

template <int Items>
void launch(trial& t) {
  const inputs::launch<Items> in{t.size};
  const array<int> count(in.n);
  const auto run = [&] {
    for (int r = 0; r < in.repeats; ++r) ferry::for_each(in.n, [=](index_t i) { count[i] += 1; });
  };
  t.measure(run, [&] { ferry::for_each(in.n, [=](index_t i) { count[i] = 0; }); });
  t.seconds /= in.repeats;
  report(t, count);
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
