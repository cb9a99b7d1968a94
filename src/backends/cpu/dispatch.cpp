#include "backends/cpu/dispatch.hpp"

#include "backends/cpu/group_runner.hpp"
#include "backends/cpu/machine.hpp"
#include "backends/cpu/mapper.hpp"
#include "backends/cpu/pool.hpp"
#include "backends/cpu/tree.hpp"
#include "runtime/scope.hpp"
#include "runtime/signal.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ferry::detail::cpu {
namespace {

constexpr double cycles_per_thread = 1500;  ///< less work than this does not repay calling on another thread
constexpr double cycles_to_wake = 40000;    ///< nor this much waking one that sleeps
constexpr double cycles_per_claim = 20000;  ///< nor this much a claim of its own
constexpr index_t items_per_poll = 1 << 20; ///< a long run of cheap items looks at the signal this often

/// A launch, cut into units of `unit` items.
struct job {
  const command& launch;
  index_t unit;
  std::byte* results; ///< per item for a map, and per unit for a reduction

  index_t end_of(index_t units) const { return std::min(units * unit, launch.count); }
};

int threads_for(const command& launch, int cores) {
  const compile_result& code = launch.map->compiled;
  const double useful =
      code.bounded ? code.cycles * static_cast<double>(launch.count) / cycles_per_thread : cores;
  return static_cast<int>(
      std::clamp<double>(useful, 1, static_cast<double>(std::min<index_t>(cores, launch.count))));
}

/// The largest group of items that run best together, and that still gives each thread a few.
index_t unit_for(const command& launch, int threads) {
  const compile_result& code = launch.map->compiled;
  const index_t each = launch.count / threads, rows = launch.extents[2] * code.rows;
  if (launch.facts.rank > 1 && each / 4 >= rows) return rows;
  if (each >= code.step) return code.step;
  return each >= code.lanes ? code.lanes : each;
}

schedule schedule_for(const job& work, int threads) {
  const compile_result& code = work.launch.map->compiled;
  const index_t units = ceil_div(work.launch.count, work.unit);
  if (threads == 1) return {units, 1, units, 1};
  const double unit_cycles = code.cycles * static_cast<double>(work.unit);
  // Where the cost is unknown, its estimate may be far too low: leave something for others to take.
  const double least = code.bounded ? cycles_per_claim / unit_cycles
                                    : std::min(cycles_per_claim / unit_cycles, double(units) / threads / 16);
  return {units, threads, 1 + static_cast<index_t>(least), code.bounded ? 4 : 16,
          code.bounded && unit_cycles * static_cast<double>(units) < cycles_to_wake};
}

void map_units(const job& work, claims& source) {
  const command& launch = work.launch;
  mapper items(launch);
  while (const unit_range units = source.next()) {
    const index_t last = work.end_of(units.last);
    for (index_t first = units.first * work.unit, next = 0; first < last; first = next) {
      next = last - first <= items_per_poll
                 ? last
                 : std::min(last, first + ceil_div(items_per_poll, work.unit) * work.unit);
      if (!items.map(first, next, work.results + first * launch.work.result_size)) break;
    }
  }
}

void run_groups(const job& work, claims& source) {
  group_runner groups(work.launch);
  while (const unit_range units = source.next()) groups.run(units.first, units.last);
}

/// How many items compiled code folds together.
index_t fold_span(const compile_result& code) {
  return code.folded_levels > 0 ? index_t(code.step) << code.folded_levels : 1;
}

/// A power of two. Each unit ends with a call per level of the tree, so cheap items come in large ones.
index_t reduction_unit_for(const command& launch, int threads) {
  const compile_result& code = launch.map->compiled;
  const index_t each = ceil_div(launch.count, threads);
  if (threads == 1) return static_cast<index_t>(std::bit_ceil<std::uint64_t>(each));
  const index_t least = code.bounded ? std::min(each / 3, index_t(10 * cycles_per_claim / code.cycles))
                                     : std::min<index_t>(each, code.step);
  return static_cast<index_t>(std::bit_floor<std::uint64_t>(std::max({each / 32, least, fold_span(code)})));
}

/// Feeds the tree the values of the items from `first` up to `last`.
bool reduce_items(const compile_result& code, mapper& items, reduction_tree& tree, index_t first,
                  index_t last) {
  const int once = last - first >= code.step ? code.folded_levels : 0;
  const int twice = last - first >= fold_span(code) ? 2 * once : once;
  for (index_t next = 0; first < last; first = next) {
    next = std::min(last, first + (tree.room(twice) << twice));
    const index_t count = next - first, item = next - 1;
    if (code.folded_levels == 0) {
      if (!items.map(first, next, tree.space()) || !tree.add(count, item)) return false;
      continue;
    }
    const index_t unfolded = count % code.step, folded_once = count % fold_span(code) - unfolded;
    if (!items.own.map_and_fold(first, next, tree.space(twice), tree.space(), tree.space(once)) ||
        !tree.add((count - folded_once - unfolded) >> twice, item, twice) ||
        !tree.add(folded_once >> once, item, once) || !tree.add(unfolded, item))
      return false;
  }
  return true;
}

/// A unit is a power of two, so its total is a node of the whole tree.
void reduce_units(const job& work, claims& source) {
  const command& launch = work.launch;
  mapper items(launch);
  reduction_tree tree(launch, work.unit);
  while (const unit_range units = source.next())
    for (index_t unit = units.first; unit < units.last; ++unit) {
      const index_t last = work.end_of(unit + 1);
      if (reduce_items(launch.map->compiled, items, tree, unit * work.unit, last) &&
          tree.finish(work.results + unit * launch.work.result_size, last - 1))
        continue;
      tree.clear();
      break;
    }
}

/// Reduces the totals of the units, and then applies `init`.
void reduce_totals(const job& work) {
  const command& launch = work.launch;
  const std::size_t size = launch.work.result_size;
  const index_t units = ceil_div(launch.count, work.unit), item = launch.count - 1;
  if (launch.signal.limit() <= item) return;
  auto* out = static_cast<std::byte*>(launch.work.out);
  reduction_tree tree(launch, std::max<index_t>(units, 2));
  for (index_t first = 0, count = 0; first < units; first += count) {
    count = std::min(units - first, tree.room());
    std::memcpy(tree.space(), work.results + first * size, count * size);
    if (!tree.add(count, item)) return;
  }
  // `out` may be in an array, which a failure leaves as it was.
  if (!tree.finish(launch.work.init ? work.results : out, item) || !launch.work.init) return;
  std::memcpy(tree.space(), launch.work.init, size);
  std::memcpy(tree.space() + size, work.results, size);
  if (tree.add(2, item)) tree.finish(out, item);
}

/// Sets this thread up to run a launch's items.
template <class Body>
void in_launch(const command& launch, Body body) noexcept {
  const ieee_mode mode;
  const options*& scope = scope_options();
  const options* outer = std::exchange(scope, &launch.chosen);
  try {
    body();
  } catch (...) {
    launch.signal.fail(0, std::current_exception()); // no memory for frames; items catch their own
  }
  scope = outer;
}

template <void (*Units)(const job&, claims&)>
void run_job(const job& work, int threads) {
  run_on_threads(
      schedule_for(work, threads),
      [](const void* context, claims& source) noexcept {
        const job& shared = *static_cast<const job*>(context);
        in_launch(shared.launch, [&] { Units(shared, source); });
      },
      &work);
}

void run_launch(const command& launch, int cores) {
  const int threads = threads_for(launch, cores);
  if (const index_t size = launch.items_of_group(); launch.work.grouped)
    return run_job<run_groups>({launch, size, nullptr},
                               static_cast<int>(std::min<index_t>(threads, launch.count / size)));
  if (!launch.combine) {
    run_job<map_units>({launch, unit_for(launch, threads), static_cast<std::byte*>(launch.work.out)},
                       threads);
    return;
  }
  const index_t unit = reduction_unit_for(launch, threads);
  const scratch<2048> totals(ceil_div(launch.count, unit) * launch.work.result_size,
                             launch.work.result_alignment);
  const job work{launch, unit, totals.data()};
  run_job<reduce_units>(work, threads);
  in_launch(launch, [&] { reduce_totals(work); });
}

} // namespace

void dispatch(const command& launch, int cores) {
  if (!launch.map->compiled.doubtful) return run_launch(launch, cores);
  contest& race = program_of(*launch.map).speed_contest;
  race.prepare(launch);
  const auto start = contest::clock::now();
  run_launch(launch, cores);
  race.add_time(contest::clock::now() - start);
}

} // namespace ferry::detail::cpu
