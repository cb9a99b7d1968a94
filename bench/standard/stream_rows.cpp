// Sets up and times a peer's triad and dot. Some peers have no other rows.
#include "standard/inputs.hpp"
#include "standard/loops.hpp"
#include "standard/peer_memory.hpp"

#include <array>

namespace bench {
namespace {

void triad(trial& t) {
  const inputs::triad in{t.size};
  const peer_array<float> a(in.n), b(in.b), c(in.c);
  measure_loops(t, [&] { loops::triad(in.n, in.scale, b.data(), c.data(), a.data()); });
  a.report(t);
}

void dot(trial& t) {
  const inputs::dot in{t.size};
  const peer_array<float> a(in.a), b(in.b);
  float total = 0;
  t.measure([&] { total = loops::dot(in.n, a.data(), b.data()); });
  t.report(std::array{total});
}

const registration rows{{"triad", triad}, {"dot", dot}};

} // namespace
} // namespace bench
