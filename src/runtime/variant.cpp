#include "runtime/variant.hpp"

#include "runtime/exports.hpp"
#include "runtime/loader.hpp"
#include "runtime/process.hpp"
#include "runtime/specializer.hpp"
#include "runtime/trace.hpp"
#include "runtime/variants.hpp"

#include <algorithm>
#include <alloca.h>

namespace ferry::detail {

variant::variant(backend& owner, const stage_use& use)
    : device(&owner), facts(use.facts), cache_bytes(owner.info().cache_bytes), name(use.bound.code->name),
      code(use.bound.code) {
  if (owner.info().gpu && facts.combine) code = &joint.emplace(*code, *facts.combine).code;
}

variant::~variant() = default;

// Code that allows for more is right for less too, but only precompiled code has no better to make way for.
bool variant::fits(const stage_use& use) const {
  const memory_guards& guards = compiled.guards;
  const bool lenient = from == source::program;
  if (unloads && unloads != files_unloaded()) return false;
  for (const known_field& known : guards.constants)
    if (read_field(known.place, code->captures, use.bound.closure, compiled.symbols.data()) != known.bits)
      return false;

  auto* regions = static_cast<region*>(alloca(sizeof(region) * (guards.used.size() + 1)));
  index_t magnitude = 0, bytes = use.result_bytes;
  for (std::size_t k = 0; k < guards.used.size(); ++k) {
    regions[k] = region_of(code->captures, guards.used[k], use.bound.closure);
    magnitude |= regions[k].magnitude;
    bytes += regions[k].size;
    if (regions[k].short_rows && !guards.fixed_rows && !lenient && !compiled.rival && may_fix_rows(use))
      return false;
  }
  for (const memory_guards::pair& pair : guards.pairs)
    if (regions[pair.first].overlaps(regions[pair.second]) != pair.overlap && !(lenient && pair.overlap))
      return false;
  const bool sized =
      lenient ? is_small(magnitude) || !guards.small
              : is_small(magnitude) == guards.small && (bytes > cache_bytes) == guards.exceeds_cache;
  return sized && device->fits(*this, use) && !(better && better->fits(use));
}

void variant::load() {
  const trace_span span(activity::set_up, "loading a kernel", device->info().id, compiled.code.size());
  const auto start = std::chrono::steady_clock::now();
  loaded = device->load(*this);
  compiled.compile_time += std::chrono::steady_clock::now() - start;
  compiled.code = std::string();
  if (std::ranges::count(compiled.links.steps, link_record::step::source::capture, &link_record::step::from) >
      0)
    unloads = files_unloaded();
  watch_for_exit();
  // Another thread could not load it later, while this one holds the dynamic linker's lock.
  if (host_code.exist() && is_inside_dynamic_linker()) host_code.load();
}

} // namespace ferry::detail
