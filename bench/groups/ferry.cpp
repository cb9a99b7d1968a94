// The group workloads in Ferry, with its defaults.
#include "groups/inputs.hpp"
#include "harness/ferry_arrays.hpp"

namespace bench {
namespace {

using inputs::group_size;
using inputs::tile;

void group_matmul(trial& t) {
  const inputs::group_matmul in{t.size};
  const int n = in.n;
  const array<float, 2> a = make(in.a).reshape(n, n), b = make(in.b).reshape(n, n), c(n, n);
  t.measure([&] {
    ferry::for_each_group({n / tile, n / tile}, {tile, tile}, [=](ferry::item<2> it) {
      auto left = ferry::shared<float>(it, {tile, tile}), right = ferry::shared<float>(it, {tile, tile});
      const auto [y, x] = it.local;
      const auto [row, column] = it.global;
      float total = 0;
      for (int start = 0; start < n; start += tile) {
        left(y, x) = a(row, start + x);
        right(y, x) = b(start + y, column);
        it.barrier();
        for (int k = 0; k < tile; ++k) total += left(y, k) * right(k, x);
        it.barrier();
      }
      c(row, column) = total;
    });
  });
  report(t, c);
}

void tree_sum(trial& t) {
  const inputs::group_values in{t.size};
  const array<float> values = make(in.values), totals(in.n / group_size);
  t.measure([&] {
    ferry::for_each_group(totals.size(), group_size, [=](ferry::item<1> it) {
      auto partial = ferry::shared<float>(it, group_size);
      const index_t i = it.local[0];
      partial[i] = values[it.global[0]];
      it.barrier();
      for (int distance = group_size / 2; distance > 0; distance /= 2) {
        if (i < distance) partial[i] += partial[i + distance];
        it.barrier();
      }
      if (i == 0) totals[it.group[0]] = partial[0];
    });
  });
  report(t, totals);
}

void group_scan(trial& t) {
  const inputs::group_values in{t.size};
  const array<float> values = make(in.values), running(in.n);
  t.measure([&] {
    ferry::for_each_group(in.n / group_size, group_size, [=](ferry::item<1> it) {
      auto partial = ferry::shared<float>(it, group_size);
      const index_t i = it.local[0];
      partial[i] = values[it.global[0]];
      it.barrier();
      for (int distance = 1; distance < group_size; distance *= 2) {
        const float before = i >= distance ? partial[i - distance] : 0;
        it.barrier();
        partial[i] += before;
        it.barrier();
      }
      running[it.global[0]] = partial[i];
    });
  });
  report(t, running);
}

void histogram(trial& t) {
  const inputs::histogram in{t.size};
  const int n = in.n;
  const array<std::uint8_t> bytes = make<std::uint8_t>(in.bytes);
  const array<int> counts(inputs::bins);
  const auto run = [&] {
    ferry::for_each_group(in.groups, group_size, [=](ferry::item<1> it) {
      auto own = ferry::shared<int>(it, inputs::bins);
      for (index_t i = it.global[0]; i < n; i += it.group_count[0] * group_size)
        ferry::atomic_add(own[bytes[i]], 1);
      it.barrier();
      ferry::atomic_add(counts[it.local[0]], own[it.local[0]]);
    });
  };
  t.measure(run, [&] { ferry::for_each(counts.size(), [=](index_t bin) { counts[bin] = 0; }); });
  report(t, counts);
}

const registration rows{{"group_matmul", group_matmul},
                        {"tree_sum", tree_sum},
                        {"group_scan", group_scan},
                        {"histogram", histogram}};

} // namespace
} // namespace bench
