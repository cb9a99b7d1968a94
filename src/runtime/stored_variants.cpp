#include "runtime/stored_variants.hpp"

#include "runtime/archive.hpp"
#include "runtime/compiler_library.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/exports.hpp"
#include "runtime/seal.hpp"
#include "runtime/settings.hpp"
#include "runtime/trace.hpp"

#include <algorithm>

namespace ferry::detail {
namespace {

using step_source = link_record::step::source;

std::string target_of(const device_info& device) {
  const compile_request switches = request_for(device);
  return pack(host_backend().info().identity, device.gpu != nullptr, device.gpu ? *device.gpu : gpu_spec(),
              switches.target, switches.cache_bytes, switches.simd, switches.optimize, switches.embed_ir);
}

/// Gives the next numbers to the addresses that are new. Returns false unless the others are as they were.
bool number_symbols(std::vector<const void*>& symbols, const link_record::step& step,
                    const void* const* addresses, std::size_t count) {
  if (count != step.slots.size()) return false;
  for (std::size_t k = 0; k < count; ++k) {
    if (step.slots[k] == symbols.size()) symbols.push_back(addresses[k]);
    if (symbols.at(step.slots[k]) != addresses[k]) return false;
  }
  return true;
}

} // namespace

bool bind_symbols(variant& stored, const stage_use& use, bool strict) {
  compile_result& compiled = stored.compiled;
  std::vector<const void*>& symbols = compiled.symbols;
  symbols.clear();
  for (const link_record::step& step : compiled.links.steps) {
    if (step.from == step_source::capture) {
      const field place{step.of, false, 0, sizeof(void*)};
      const std::uint64_t bits = read_field(place, stored.code->captures, use.bound.closure, nullptr);
      for (known_field& known : compiled.guards.constants)
        if (known.place == place) known.bits = bits;
      if (const auto* address = std::bit_cast<const void*>(bits); !number_symbols(symbols, step, &address, 1))
        return false;
      continue;
    }
    const embedded_module* module = step.from == step_source::file ? find_export(symbols.at(step.of)).module
                                    : step.from == step_source::stage ? &stored.code->module
                                                                      : &stored.facts.combine->module;
    if (!module || !number_symbols(symbols, step, module->symbols, module->symbol_count)) return false;
  }
  const auto is_same = [&](const link_record::body& body) {
    const exported_function found = find_export(symbols.at(body.slot));
    return found.module && found.hash == body.hash && found.index == body.index;
  };
  const auto has_body = [&](std::uint32_t slot) { return find_export(symbols.at(slot)).module != nullptr; };
  return std::ranges::all_of(compiled.links.bodies, is_same) &&
         !(strict && std::ranges::any_of(compiled.links.bodiless, has_body));
}

std::string cache_key(const variant& model, const stage_use& use, bool rival) {
  const stage& code = *use.bound.code;
  std::string text = pack(code.hash, use.facts.combine ? use.facts.combine->hash : 0, use.facts,
                          use.launch.work.result_size, use.launch.work.result_alignment, rival) +
                     target_of(model.device->info());
  // A kernel may have any number of these, and a key has room for few entries. Larger ones may have padding.
  for (std::uint32_t k = 1; k < model.code->capture_count; ++k) {
    const capture& held = model.code->captures[k];
    if (held.kind == capture_kind::constant && held.size <= sizeof(std::uint64_t) &&
        model.code->captures[held.parent].lambda)
      text.append(reinterpret_cast<const char*>(region_of(model.code->captures, k, use.bound.closure).begin),
                  held.size);
  }
  return key_of(text);
}

std::string continuation_key(const std::string& bitcode) {
  return key_of(target_of(host_backend().info()) + bitcode);
}

void store_variant(const std::string& key, const compile_result& compiled, bool rejected) {
  const trace_span span(activity::set_up, "writing the cache");
  // The addresses of captured functions differ from run to run; `links` says which they are.
  memory_guards guards = compiled.guards;
  std::erase_if(guards.constants, [&](const known_field& known) {
    return std::ranges::any_of(compiled.links.steps, [&](const link_record::step& step) {
      return step.from == step_source::capture && !known.place.in_symbol && known.place.holder == step.of;
    });
  });
  disk_cache::write(key, key_of(pack(guards, compiled.links, compiled.gpu)), pack(rejected, compiled));
}

stored_search find_stored(backend& device, const stage_use& use, stored_kind wanted) {
  stored_search best;
  const settings& chosen = current_settings();
  if (!chosen.allows(feature::cache) || chosen.logs(topic::ir)) return best;
  const trace_span span(activity::set_up, "reading the cache");
  const std::vector<disk_cache::entry> entries =
      disk_cache::read(cache_key(variant(device, use), use, wanted == stored_kind::rival));
  const disk_cache::entry* used = nullptr;
  for (const disk_cache::entry& entry : entries) {
    auto candidate = std::make_unique<variant>(device, use);
    bool rejected = false;
    if (!unpack(entry.payload, rejected, candidate->compiled)) continue;
    const std::size_t values = candidate->compiled.specialized.size();
    if (values > 0 ? !chosen.allows(feature::specialize) : wanted == stored_kind::specialized) continue;
    if (!bind_symbols(*candidate, use, true) || !candidate->fits(use)) continue;
    best.rejected |= rejected;
    if (rejected) disk_cache::mark_used(entry);
    if (rejected || (best.found && best.found->compiled.specialized.size() >= values)) continue;
    best.found = std::move(candidate);
    used = &entry;
  }
  if (!used) return best;
  disk_cache::mark_used(*used);
  best.found->from = variant::source::cache;
  log_variant(best.found->name, best.found->compiled, "found in the cache for " + device.info().id);
  return best;
}

} // namespace ferry::detail
