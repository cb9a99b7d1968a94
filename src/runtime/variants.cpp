#include "runtime/variants.hpp"

#include "runtime/compiler_library.hpp"
#include "runtime/counters.hpp"
#include "runtime/process.hpp"

#include <alloca.h>

namespace ferry::detail {
namespace {

constexpr index_t roomy_extent = 32;

/// Arrays with short rows get variants of their own in launches this large, up to this many for a stage.
constexpr index_t min_items_to_fix_rows = 1 << 13;
constexpr int max_fixed_row_variants = 4;

const variant* first_variant(const stage& code) {
  const void* first = __atomic_load_n(&code.variants, __ATOMIC_ACQUIRE);
  note_acquire(&code);
  return static_cast<const variant*>(first);
}

bool may_fix_rows(const stage_use& use) {
  int made = 0;
  for (const variant* other = first_variant(*use.bound.code); other; other = other->next)
    made += other->compiled.guards.fixed_rows;
  return made < max_fixed_row_variants &&
         use.extents[0] * use.extents[1] * use.extents[2] >= min_items_to_fix_rows;
}

bool guards_hold(const variant& candidate, const stage_use& use, bool is_rival = false) {
  const memory_guards& guards = candidate.compiled.guards;
  const capture* captures = candidate.code->captures;
  for (const memory_guards::known_bytes& known : guards.constants) {
    const std::byte* holder = region_of(captures, known.capture, use.bound.closure).begin;
    if (std::memcmp(holder + known.offset, &known.value, known.size) != 0) return false;
  }

  auto* regions = static_cast<region*>(alloca(sizeof(region) * (guards.used.size() + 1)));
  index_t magnitude = 0, bytes = use.result_bytes;
  for (std::size_t k = 0; k < guards.used.size(); ++k) {
    regions[k] = region_of(captures, guards.used[k], use.bound.closure);
    magnitude |= regions[k].magnitude;
    bytes += regions[k].size;
    if (regions[k].short_rows && !guards.fixed_rows && !is_rival && may_fix_rows(use)) return false;
  }
  for (const memory_guards::pair& pair : guards.pairs)
    if (regions[pair.first].overlaps(regions[pair.second]) != pair.overlap) return false;
  return is_small(magnitude) == guards.small && (bytes > candidate.cache_bytes) == guards.exceeds_cache;
}

/// Turns on `wide_borders` in `use` when the variant that fits has proved too slow.
const variant* find_variant(const backend& device, stage_use& use) {
  for (const variant* candidate = first_variant(*use.bound.code); candidate; candidate = candidate->next) {
    if (candidate->device != &device || candidate->facts != use.facts || !guards_hold(*candidate, use) ||
        !candidate->loaded->fits(use))
      continue;
    if (!candidate->borders_too_wide.load(std::memory_order_relaxed)) return candidate;
    use.facts.wide_borders = true;
    return find_variant(device, use);
  }
  return nullptr;
}

variant& make_variant(backend& device, const kernel& work, compile_request request) {
  const device_info& info = device.info();
  auto fresh =
      std::make_unique<variant>(&device, request.facts, info.cache_bytes, request.code->name, request.code);
  if (info.gpu && request.facts.combine)
    fresh->code = request.code = &fresh->joint.emplace(*request.code, *request.facts.combine).code;
  request.result_size = work.result_size;
  request.result_alignment = work.result_alignment;
  fresh->compiled = compile(request, info);
  fresh->loaded = device.load(*fresh);
  fresh->compiled.code = std::string();
  static auto* const all = new std::vector<std::unique_ptr<variant>>;
  return *all->emplace_back(std::move(fresh));
}

const variant& add_variant(backend& device, const stage_use& use) {
  stage& code = *use.bound.code;
  variant& added = make_variant(device, use.launch.work,
                                {.code = &code,
                                 .closure = use.bound.closure,
                                 .extents = use.extents,
                                 .facts = use.facts,

                                 .result_bytes = use.result_bytes,
                                 .fix_short_rows = may_fix_rows(use)});
  ++totals.compilations;
  if (added.compiled.lanes > 1) ++totals.vectorized;
  added.next = first_variant(code);
  note_release(&code);
  __atomic_store_n(&code.variants, &added, __ATOMIC_RELEASE);
  return added;
}

} // namespace

const variant& select_variant(backend& device, const stage_use& use, bool& compiled) {
  stage_use wanted = use;
  const auto [depth, height, width] = use.extents;
  wanted.facts.small = is_small(depth | height | width);
  wanted.facts.roomy = width >= roomy_extent;
  if (const variant* found = find_variant(device, wanted)) return *found;
  const std::lock_guard lock(process_mutex());
  if (const variant* found = find_variant(device, wanted)) return *found;
  compiled = true;
  return add_variant(device, wanted);
}

bool rival_fits(const variant& rival, const command& launch) {
  return guards_hold(rival, {launch, launch.work.map, launch.extents, rival.facts, 0}, true);
}

const variant& make_scalar_rival(const command& launch) {
  const variant& own = *launch.map;
  const std::lock_guard lock(process_mutex());
  return make_variant(*own.device, launch.work,
                      {.code = launch.work.map.code,
                       .closure = launch.work.map.closure,
                       .extents = launch.extents,
                       .facts = own.facts,

                       .fix_short_rows = own.compiled.guards.fixed_rows,
                       .rival = true});
}

} // namespace ferry::detail
