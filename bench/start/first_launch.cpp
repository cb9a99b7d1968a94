// Times the first launch of a process in Ferry. The peers' is in standard/launch_rows.cpp.
#include "harness/contestant.hpp"
#include "standard/inputs.hpp"

#include <ferry/ferry.hpp>

namespace bench {
namespace {

void first_launch(trial& t) {
  const inputs::first_launch in{t.size};
  const ferry::array<int> count(in.n);
  t.measure_once([&] { ferry::for_each(in.n, [=](ferry::index_t i) { count[i] += 1; }); });
  t.report(count.to_vector());
}

const registration rows{{"first_launch", first_launch}};

} // namespace
} // namespace bench
