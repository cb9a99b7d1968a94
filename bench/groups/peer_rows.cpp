// Sets up and times a peer's group workloads.
#include "groups/inputs.hpp"
#include "groups/loops.hpp"
#include "standard/peer_memory.hpp"

namespace bench {
namespace {

void group_matmul(trial& t) {
  const inputs::group_matmul in{t.size};
  const peer_array<float> a(in.a), b(in.b), c(in.n * in.n);
  measure_loops(t, [&] { loops::group_matmul(in.n, a.data(), b.data(), c.data()); });
  c.report(t);
}

void tree_sum(trial& t) {
  const inputs::group_values in{t.size};
  const peer_array<float> values(in.values), totals(in.n / inputs::group_size);
  measure_loops(t, [&] { loops::tree_sum(in.n, values.data(), totals.data()); });
  totals.report(t);
}

void group_scan(trial& t) {
  const inputs::group_values in{t.size};
  const peer_array<float> values(in.values), running(in.n);
  measure_loops(t, [&] { loops::group_scan(in.n, values.data(), running.data()); });
  running.report(t);
}

void histogram(trial& t) {
  const inputs::histogram in{t.size};
  const peer_array<std::uint8_t> bytes(in.bytes);
  const peer_array<int> counts(inputs::bins);
  measure_loops(
      t, [&] { loops::histogram(in.groups, in.n, bytes.data(), counts.data()); }, [&] { counts.clear(); });
  counts.report(t);
}

const registration rows{{"group_matmul", group_matmul},
                        {"tree_sum", tree_sum},
                        {"group_scan", group_scan},
                        {"histogram", histogram}};

} // namespace
} // namespace bench
