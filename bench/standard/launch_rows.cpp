// Times a peer's launch and wait.
#include "standard/inputs.hpp"
#include "standard/loops.hpp"
#include "standard/peer_memory.hpp"

namespace bench {
namespace {

template <int Items>
void launch(trial& t) {
  const inputs::launch<Items> in{t.size};
  const peer_array<int> count(in.n);
  const auto run = [&] {
    for (int r = 0; r < in.repeats; ++r) loops::increment(in.n, count.data());
  };
  t.measure(run, [&] { count.clear(); });
  t.seconds /= in.repeats;
  count.report(t);
}

void first_launch(trial& t) {
  const inputs::first_launch in{t.size};
  const peer_array<int> count(in.n);
  t.measure_once([&] { loops::increment(in.n, count.data()); });
  count.report(t);
}

const registration rows{
    {"launch_tiny", launch<64>}, {"launch_medium", launch<1 << 16>}, {"first_launch", first_launch}};

} // namespace
} // namespace bench
