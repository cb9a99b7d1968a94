// The way of every launch: check the shape, choose variants, run, and throw what failed.
#include "runtime/counters.hpp"
#include "runtime/interrupter.hpp"
#include "runtime/scope.hpp"
#include "runtime/settings.hpp"
#include "runtime/text.hpp"
#include "runtime/variants.hpp"

#include <algorithm>
#include <optional>

namespace ferry::detail {
namespace {

constexpr index_t roomy_extent = 32, thin_extent = 16;
constexpr index_t min_items_to_fold = 1 << 12; ///< each thin extent costs a compilation

/// Merges last axes that are too short for a vector into the one before, which keeps the items' order.
void fold_thin_axes(command& ready, launch_facts& facts) {
  auto& [depth, height, width] = ready.extents;
  index_t inner = 1;
  for (std::uint8_t& folded : facts.folded) {
    if (facts.rank == 1 || width >= thin_extent || ready.count < min_items_to_fold) return;
    folded = static_cast<std::uint8_t>(width / inner);
    inner = width;
    ready.extents = {1, depth, height * width};
    --facts.rank;
  }
}

void choose_variants(backend& device, command& ready) {
  const kernel& work = ready.work;
  launch_facts facts{.rank = work.rank,
                     .checked = ready.chosen.checked,
                     .fast_math = ready.chosen.fast_math,
                     .interruptible = interrupter::needed(ready.chosen)};
  if (work.stateless_combine) facts.combine = work.combine.code;
  fold_thin_axes(ready, facts);
  const auto [depth, height, width] = ready.extents;
  facts.small = is_small(depth | height | width);
  facts.roomy = width >= roomy_extent;
  // A size that no array has cannot be a result's, so the product fits wherever it matters.
  const index_t result_bytes = work.combine.code ? 0 : ready.count * static_cast<index_t>(work.result_size);
  bool compiled = false;
  ready.map =
      &select_variant(device, {work.map, ready.extents, facts, work.result_size, result_bytes}, compiled);
  if (work.combine.code) {
    facts.rank = 1;
    facts.folded = {};
    facts.combine = nullptr;
    facts.small = facts.roomy = true;
    ready.combine =
        &select_variant(device, {work.combine, {1, 1, 1024}, facts, work.result_size, 0}, compiled);
  }
  (compiled ? totals.compiling_launches : totals.cached_launches).fetch_add(1, std::memory_order_relaxed);
}

} // namespace

void launch(const kernel& work, const options& given) {
  const settings& configured = current_settings();
  const options chosen = with_scope(given);
  backend& device = chosen.device.backend();
  launch_signal signal;
  command ready{work, {1, 1, 1}, count_items(work.operation, work.extents, work.rank), chosen, signal};
  if (ready.count == 0) {
    if (work.init) std::memcpy(work.out, work.init, work.result_size);
    return;
  }
  for (int axis = 0; axis < work.rank; ++axis) ready.extents[3 - work.rank + axis] = work.extents[axis];
  choose_variants(device, ready);
  if (configured.logs(topic::launches))
    log_line(ready.map->name + ": " + work.operation + " over " + numbers_text(work.extents, work.rank) +
             " on " + device.info().id);
  {
    std::optional<interrupter> watch;
    if (ready.map->facts.interruptible) watch.emplace(signal, chosen);
    queue& line = device.default_queue();
    line.wait(line.launch(ready));
  }
  signal.rethrow(work.map.code->name, chosen);
}

} // namespace ferry::detail
