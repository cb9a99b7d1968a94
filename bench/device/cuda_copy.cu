// The yardstick for triad and dot: a copy within the device that moves as many bytes, reads and writes
// together.
#include "standard/inputs.hpp"
#include "standard/peer_memory.hpp"

#include <stdexcept>

namespace bench {
namespace {

/// Its result is not the row's, so it checks itself.
void time_copy(trial& t, int n) {
  const noise values = noise::integers(n, 1, -100, 100);
  const peer_array<float> from(values), to(n);
  t.measure([&] { to.assign(from); });
  if (!t.wants_result) return;
  for (const stretch part : t.size.checked_part(n)) {
    int i = part.first;
    for (const float value : to.read(part))
      if (value != values[i++]) throw std::runtime_error("the copy is wrong");
  }
}

const registration rows{{"triad", [](trial& t) { time_copy(t, inputs::triad{t.size}.n / 2 * 3); }},
                        {"dot", [](trial& t) { time_copy(t, inputs::dot{t.size}.n); }}};

} // namespace
} // namespace bench
