// Sets up and times a peer's other standard workloads.
#include "standard/inputs.hpp"
#include "standard/loops.hpp"
#include "standard/peer_memory.hpp"

namespace bench {
namespace {

void mandelbrot(trial& t) {
  const inputs::mandelbrot in{t.size};
  const peer_array<int> image(in.h * in.w);
  measure_loops(t, [&] { loops::mandelbrot(in.h, in.w, in.limit, image.data()); });
  image.report(t);
}

void black_scholes(trial& t) {
  const inputs::black_scholes in{t.size};
  const peer_array<float> spot(in.spot), strike(in.strike), years(in.years), price(in.n);
  measure_loops(t, [&] {
    loops::black_scholes(in.n, in.rate, in.volatility, spot.data(), strike.data(), years.data(),
                         price.data());
  });
  price.report(t);
}

void nbody(trial& t) {
  const inputs::nbody in{t.size};
  const peer_array<float> x(in.x), y(in.y), z(in.z), mass(in.mass), ax(in.n), ay(in.n), az(in.n);
  measure_loops(t, [&] {
    loops::nbody(in.n, in.softening, x.data(), y.data(), z.data(), mass.data(), ax.data(), ay.data(),
                 az.data());
  });
  for (const auto* axis : {&ax, &ay, &az}) axis->report(t);
}

void life(trial& t) {
  const inputs::life in{t.size};
  const peer_array<std::uint8_t> cells(in.cells), next(in.h * in.w);
  measure_loops(t, [&] { loops::life(in.h, in.w, cells.data(), next.data()); });
  next.report(t);
}

void heat(trial& t) {
  const inputs::heat in{t.size};
  peer_array<float> start(in.start), u(in.h * in.w), next(in.start);
  const auto run = [&] {
    for (int step = 0; step < in.steps; ++step) {
      loops::heat_step(in.h, in.w, u.data(), next.data());
      u.swap(next);
    }
  };
  measure_loops(t, run, [&] { u.assign(start); });
  u.report(t);
}

void matmul(trial& t) {
  const inputs::matmul in{t.size};
  const peer_array<float> a(in.a), b(in.b), c(in.n * in.n);
  measure_loops(t, [&] { loops::matmul(in.n, a.data(), b.data(), c.data()); });
  c.report(t);
}

void kmeans(trial& t) {
  const inputs::kmeans in{t.size};
  const peer_array<float> points(in.points), centres(in.centres);
  const peer_array<int> label(in.n);
  measure_loops(
      t, [&] { loops::kmeans(in.n, in.dimension, in.k, points.data(), centres.data(), label.data()); });
  label.report(t);
}

const registration rows{
    {"mandelbrot", mandelbrot},
    {"black_scholes", black_scholes},
    {"nbody", nbody},
    {"life", life},
    {"heat", heat},
    {"matmul", matmul},
    {"kmeans", kmeans},
};

} // namespace
} // namespace bench
