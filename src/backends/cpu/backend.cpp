#include "backends/cpu/dispatch.hpp"
#include "backends/cpu/machine.hpp"
#include "backends/cpu/program.hpp"
#include "runtime/coherence.hpp"
#include "runtime/interrupter.hpp"
#include "runtime/trace.hpp"
#include "runtime/variants.hpp"

namespace ferry::detail {
namespace cpu {
namespace {

constexpr index_t thin_extent = 16;
constexpr index_t min_items_to_fold = 1 << 12; ///< each thin extent costs a compilation

/// Merges last axes that are too short for a vector into the one before, which keeps the items' order.
void fold_thin_axes(command& ready) {
  launch_facts& facts = ready.facts;
  auto& [depth, height, width] = ready.extents;
  index_t inner = 1;
  for (std::uint8_t& folded : facts.folded) {
    if (facts.rank == 1 || facts.grouped || width >= thin_extent || ready.count < min_items_to_fold) return;
    folded = static_cast<std::uint8_t>(width / inner);
    inner = width;
    ready.extents = {1, depth, height * width};
    --facts.rank;
  }
}

variant_choice choose_variants(backend& device, command& ready) {
  const kernel& work = ready.work;
  ready.facts.arrays_travel = arrays_travel();
  stage_use of_combine{ready, work.combine, {1, 1, 1024}, ready.facts, 0};
  if (work.stateless_combine) ready.facts.combine = work.combine.code;
  const std::array<index_t, 3> unfolded = ready.extents;
  fold_thin_axes(ready);
  stage_use of_map{ready, work.map, ready.extents, ready.facts, ready.result_bytes()};
  const variant_choice choice(device, of_map, ready.compiled);
  ready.map = &*choice;
  if (ready.map->from == variant::source::program) {
    ready.extents = unfolded;
    ready.facts.rank = work.rank;
  }
  of_combine.facts.rank = 1;
  if (work.combine.code) ready.combine = &select_variant(device, of_combine, ready.compiled);
  return choice;
}

void bring_memory_home(const command& ready) {
  const kernel& work = ready.work;
  bring_captures_home(*work.map.code, work.map.closure, ready.map->compiled);
  if (!ready.combine) return;
  bring_captures_home(*work.combine.code, work.combine.closure, ready.combine->compiled);
  if (work.out_is_array) bring_address_home(work.out, work.result_size, intent::update);
}

/// The calling thread takes part in the work.
class cpu_backend final : public backend {
public:
  const device_info& info() override {
    static const device_info* const once = new device_info(describe_machine());
    return *once;
  }

  std::unique_ptr<program> load(const variant& compiled) override {
    return std::make_unique<cpu_program>(compiled);
  }

  bool run(command& ready) override {
    const variant_choice choice = choose_variants(*this, ready);
    if (ready.facts.arrays_travel) bring_memory_home(ready);
    std::optional<interrupter> watch;
    if (ready.facts.interruptible) watch.emplace(ready.signal, ready.chosen);
    const trace_span span(activity::kernel, ready.work.map.code->name, "cpu");
    return choice.run([&] {
      dispatch(ready, info().compute_units);
      return true;
    });
  }
};

constinit cpu_backend instance;

} // namespace
} // namespace cpu

backend& host_backend() { return cpu::instance; }

} // namespace ferry::detail
