// The right results of the group workloads, at the places that are checked.
#include "groups/inputs.hpp"
#include "harness/contestant.hpp"

#include <numeric>
#include <utility>

namespace bench {
namespace {

using inputs::group_size;

void report(trial& t, int size, const std::function<float(int)>& value) {
  t.report(size, [&](stretch part) {
    std::vector<float> values(part.count);
    for (int k = 0; k < part.count; ++k) values[k] = value(part.first + k);
    return values;
  });
}

float sum_of(const noise& values, int first, int last) {
  float total = 0;
  for (int i = first; i < last; ++i) total += values[i];
  return total;
}

void group_matmul(trial& t) {
  const inputs::group_matmul in{t.size};
  std::vector<float> a(in.a.size), columns(in.b.size);
  in.a.write(a.data(), 0, in.a.size);
  for (int i = 0; i < in.b.size; ++i) columns[i % in.n * in.n + i / in.n] = in.b[i];
  report(t, in.n * in.n, [&](int i) {
    return std::inner_product(&a[i / in.n * in.n], &a[i / in.n * in.n] + in.n, &columns[i % in.n * in.n],
                              0.f);
  });
}

void tree_sum(trial& t) {
  const inputs::group_values in{t.size};
  report(t, in.n / group_size,
         [&](int group) { return sum_of(in.values, group * group_size, (group + 1) * group_size); });
}

void group_scan(trial& t) {
  const inputs::group_values in{t.size};
  int last = -1;
  float total = 0;
  report(t, in.n, [&](int i) {
    const bool goes_on = std::exchange(last, i) == i - 1 && i % group_size > 0;
    return total = goes_on ? total + in.values[i] : sum_of(in.values, i - i % group_size, i + 1);
  });
}

void histogram(trial& t) {
  const inputs::histogram in{t.size};
  std::vector<int> counts(inputs::bins);
  for (int i = 0; i < in.n; ++i) ++counts[static_cast<int>(in.bytes[i])];
  t.report(counts);
}

const registration rows{{"group_matmul", group_matmul},
                        {"tree_sum", tree_sum},
                        {"group_scan", group_scan},
                        {"histogram", histogram}};

} // namespace
} // namespace bench
