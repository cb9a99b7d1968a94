#include "runtime/variants.hpp"

#include "runtime/compiler_library.hpp"
#include "runtime/counters.hpp"
#include "runtime/launch_views.hpp"
#include "runtime/precompiled.hpp"
#include "runtime/process.hpp"
#include "runtime/settings.hpp"
#include "runtime/stored_variants.hpp"

#include <ferry/error.hpp>

namespace ferry::detail {
namespace {

constexpr index_t roomy_extent = 32;

/// Arrays with short rows get variants of their own in launches this large, up to this many for a stage.
constexpr index_t min_items_to_fix_rows = 1 << 13;
constexpr int max_fixed_row_variants = 4;

/// A stage has up to this many variants for a device with the sizes of its groups compiled in.
constexpr int max_fixed_group_variants = 8;

variant* first_variant(const stage& code) {
  void* first = __atomic_load_n(&code.variants, __ATOMIC_ACQUIRE);
  note_acquire(&code);
  return static_cast<variant*>(first);
}

/// Turns on `wide_borders` in `use` when the variant that fits has proved too slow.
const variant* find_variant(const backend& device, stage_use& use) {
  for (const variant* candidate = first_variant(*use.bound.code); candidate;
       candidate = candidate->next.load(std::memory_order_acquire)) {
    if (candidate->device != &device || candidate->facts != use.facts || !candidate->fits(use)) continue;
    if (!candidate->borders_too_wide.load(std::memory_order_relaxed)) return candidate;
    use.facts.wide_borders = true;
    return find_variant(device, use);
  }
  return nullptr;
}

bool may_fix_group(const backend& device, const stage& code) {
  int made = 0;
  for (const variant* other = first_variant(code); other; other = other->next)
    made +=
        other->device == &device && other->facts.group_size[0] != 0 && other->compiled.specialized.empty();
  return made < max_fixed_group_variants;
}

std::unique_ptr<variant> compile_variant(backend& device, const stage_use& use) {
  auto made = std::make_unique<variant>(device, use);
  const live_view view(*made->code, use.bound.closure);
  compile_request request = request_for(*made, use);
  request.view = &view;
  request.fix_short_rows = may_fix_rows(use);
  made->compiled = compile(request, device.info().id);
  store_variant(cache_key(*made, use, false), made->compiled);
  ++totals.compilations;
  if (made->compiled.lanes > 1) ++totals.vectorized;
  return made;
}

std::unique_ptr<variant> obtain_variant(backend& device, const stage_use& use) {
  if (auto found = find_precompiled(device, use, precompiled_fit::faithful)) return found;
  if (auto found = find_stored(device, use, stored_kind::best).found) return found;
  if (!load_compiler().empty())
    if (auto found = find_precompiled(device, use, precompiled_fit::runs)) return found;
  return compile_variant(device, use);
}

} // namespace

bool may_fix_rows(const stage_use& use) {
  if (use.extents[0] * use.extents[1] * use.extents[2] < min_items_to_fix_rows) return false;
  int made = 0;
  for (const variant* other = first_variant(*use.bound.code); other; other = other->next)
    made += other->compiled.guards.fixed_rows && other->compiled.specialized.empty();
  return made < max_fixed_row_variants;
}

const variant& add_variant(stage& code, std::unique_ptr<variant> loaded) {
  const std::lock_guard lock(process_mutex());
  variant *added = loaded.release(), *last = first_variant(code);
  note_release(&code);
  if (!last || !added->compiled.specialized.empty()) {
    added->next = last;
    __atomic_store_n(&code.variants, added, __ATOMIC_RELEASE);
    return *added;
  }
  while (last->next) last = last->next;
  last->next = added;
  return *added;
}

const variant& select_variant(backend& device, stage_use& use, bool& compiled) {
  const auto [depth, height, width] = use.extents;
  use.facts.small = is_small(depth | height | width);
  use.facts.roomy = width >= roomy_extent || use.facts.grouped;
  if (use.facts.grouped) std::ranges::copy(use.launch.group_size, use.facts.group_size.begin());
  if (const variant* found = find_variant(device, use)) return *found;
  if (use.facts.grouped && !may_fix_group(device, *use.bound.code)) {
    use.facts.group_size = {};
    if (const variant* found = find_variant(device, use)) return *found;
  }
  const std::lock_guard lock(process_mutex());
  if (const variant* found = find_variant(device, use)) return *found;
  std::unique_ptr<variant> made = obtain_variant(device, use);
  compiled |= made->from == variant::source::compiler;
  made->load();
  made->watcher = specializer::for_variant(*made);
  return add_variant(*use.bound.code, std::move(made));
}

// No launch can be using a library that is being closed. When the process ends, another thread's may.
void ferry_unload_stages(stage* const* until_null) noexcept {
  for (; *until_null && !process_is_ending(); ++until_null)
    for (auto* next = static_cast<variant*>(std::exchange((*until_null)->variants, nullptr)); next;)
      next = std::unique_ptr<variant>(next)->next;
}

} // namespace ferry::detail
