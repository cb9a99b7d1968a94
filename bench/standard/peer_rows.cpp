// Sets up and times the functions of loops.hpp, for every peer.
#include "harness/contestant.hpp"
#include "standard/inputs.hpp"
#include "standard/loops.hpp"

#include <array>

namespace bench {
namespace {

void triad(trial& t) {
  const inputs::triad in{t.small};
  buffer<float> a(in.n);
  t.measure([&] { loops::triad(in.n, in.scale, in.b.data(), in.c.data(), a.data()); });
  t.report(a);
}

void dot(trial& t) {
  const inputs::dot in{t.small};
  float total = 0;
  t.measure([&] { total = loops::dot(in.n, in.a.data(), in.b.data()); });
  t.report(std::array{total});
}

void mandelbrot(trial& t) {
  const inputs::mandelbrot in{t.small};
  buffer<int> image(in.h * in.w);
  t.measure([&] { loops::mandelbrot(in.h, in.w, in.limit, image.data()); });
  t.report(image);
}

void black_scholes(trial& t) {
  const inputs::black_scholes in{t.small};
  buffer<float> price(in.n);
  t.measure([&] {
    loops::black_scholes(in.n, in.rate, in.volatility, in.spot.data(), in.strike.data(), in.years.data(),
                         price.data());
  });
  t.report(price);
}

void nbody(trial& t) {
  const inputs::nbody in{t.small};
  buffer<float> ax(in.n), ay(in.n), az(in.n);
  t.measure([&] {
    loops::nbody(in.n, in.softening, in.x.data(), in.y.data(), in.z.data(), in.mass.data(), ax.data(),
                 ay.data(), az.data());
  });
  for (const auto* axis : {&ax, &ay, &az}) t.report(*axis);
}

void life(trial& t) {
  const inputs::life in{t.small};
  buffer<std::uint8_t> next(in.h * in.w);
  t.measure([&] { loops::life(in.h, in.w, in.cells.data(), next.data()); });
  t.report(next);
}

void heat(trial& t) {
  const inputs::heat in{t.small};
  buffer<float> u, next = in.start;
  const auto run = [&] {
    for (int step = 0; step < in.steps; ++step) {
      loops::heat_step(in.h, in.w, u.data(), next.data());
      u.swap(next);
    }
  };
  t.measure(run, [&] { u = in.start; });
  t.report(u);
}

void matmul(trial& t) {
  const inputs::matmul in{t.small};
  buffer<float> c(in.n * in.n);
  t.measure([&] { loops::matmul(in.n, in.a.data(), in.b.data(), c.data()); });
  t.report(c);
}

void kmeans(trial& t) {
  const inputs::kmeans in{t.small};
  buffer<int> label(in.n);
  t.measure(
      [&] { loops::kmeans(in.n, in.dimension, in.k, in.points.data(), in.centres.data(), label.data()); });
  t.report(label);
}

template <int Items>
void launch(trial& t) {
  const inputs::launch<Items> in{t.small};
  buffer<int> count;
  const auto run = [&] {
    for (int r = 0; r < in.repeats; ++r) loops::increment(in.n, count.data());
  };
  t.measure(run, [&] { count.assign(in.n, 0); });
  t.seconds /= in.repeats;
  t.report(count);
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
