// The way of every launch: check the shape, run on the device or else on the CPU, and throw what failed.
#include "runtime/coherence.hpp"
#include "runtime/counters.hpp"
#include "runtime/groups.hpp"
#include "runtime/interrupter.hpp"
#include "runtime/item.hpp"
#include "runtime/scope.hpp"
#include "runtime/settings.hpp"
#include "runtime/text.hpp"

namespace ferry::detail {
namespace {

bool run_on(backend& device, command& ready) {
  const kernel& work = ready.work;
  if (current_settings().logs(topic::launches))
    log_line(std::string(work.map.code->name) + ": " + work.operation + " over " +
             (work.grouped ? numbers_text(ready.groups.end() - work.rank, work.rank) + " groups of " +
                                 numbers_text(ready.group_size.end() - work.rank, work.rank)
                           : numbers_text(work.extents, work.rank)) +
             " on " + device.info().id);
  return device.run(ready);
}

} // namespace

void launch(const kernel& work, const options& given) {
  current_settings(); // reports a bad one
  options chosen = with_scope(given);
  // An item that launches is on the host, and its neighbours are using the host's memory in place.
  if (current_item()) chosen.device = device(&host_backend());
  backend& first_choice = chosen.device.backend();
  launch_signal signal;
  command ready{work,
                {1, 1, 1},
                work.grouped ? 0 : count_items(work.operation, work.extents, work.rank),
                chosen,
                signal,
                {.rank = work.rank,
                 .checked = chosen.checked,
                 .fast_math = chosen.fast_math,
                 .interruptible = interrupter::needed(chosen),
                 .grouped = work.grouped}};
  if (work.grouped) shape_groups(ready, first_choice.info());
  if (ready.count == 0) {
    if (work.init && work.out_is_array) bring_address_home(work.out, work.result_size, intent::overwrite);
    if (work.init) std::memmove(work.out, work.init, work.result_size);
    return;
  }
  if (!work.grouped) std::copy_n(work.extents, work.rank, ready.extents.end() - work.rank);
  if (!run_on(first_choice, ready)) run_on(host_backend(), ready);
  (ready.compiled ? totals.compiling_launches : totals.cached_launches)
      .fetch_add(1, std::memory_order_relaxed);
  signal.rethrow(work.map.code->name, chosen);
}

} // namespace ferry::detail
