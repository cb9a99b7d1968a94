#include "runtime/launch_views.hpp"

#include "runtime/compiler_library.hpp"
#include "runtime/exports.hpp"
#include "runtime/storage.hpp"

#include <algorithm>

namespace ferry::detail {

compile_request request_for(const variant& model, const stage_use& use) {
  compile_request request = request_for(model.device->info());
  request.code = model.code;
  request.extents = use.extents;
  request.group_size = use.launch.group_size;
  request.facts = model.facts;
  request.result_size = use.launch.work.result_size;
  request.result_alignment = use.launch.work.result_alignment;
  request.result_bytes = use.result_bytes;
  request.fix_short_rows = model.compiled.guards.fixed_rows;
  request.specialized = model.compiled.specialized;
  return request;
}

region live_view::region_of(std::uint32_t capture) const {
  return detail::region_of(code_.captures, capture, closure_);
}

std::optional<std::uint64_t> live_view::read(const field& place, const void* const* symbols) const {
  return read_field(place, code_.captures, closure_, symbols);
}

exported_function live_view::find_export(const void* address) const { return detail::find_export(address); }
bool live_view::is_in_array(std::uintptr_t address) const { return storage_behind(address) != nullptr; }

launch_snapshot::launch_snapshot(const variant& model, const stage_use& use)
    : request(request_for(model, use)), symbols_(model.compiled.symbols) {
  const compile_result& compiled = model.compiled;
  const live_view live(*model.code, use.bound.closure);
  request.view = this;
  request.code = keep(*model.code);
  if (model.facts.combine) request.facts.combine = keep(*model.facts.combine);

  // A capture that the kernel does not use may lead nowhere.
  for (std::uint32_t capture = 0; capture < model.code->capture_count; ++capture)
    regions_.push_back(std::ranges::count(compiled.guards.used, capture) ? live.region_of(capture)
                                                                         : made_up_region(capture));
  values_ = compiled.guards.constants;
  for (const parameter_field& parameter : compiled.parameters) {
    const std::uint64_t bits =
        read_field(parameter.place, model.code->captures, use.bound.closure, symbols_.data());
    values_.push_back({parameter.place, bits});
    if (request.gpu && live.is_in_array(bits)) in_arrays_.push_back(bits);
  }
  for (const link_record::body& body : compiled.links.bodies) {
    exported_function found = live.find_export(symbols_[body.slot]);
    if (!found.module) continue;
    if (!modules_.contains(found.module)) modules_[found.module] = keep(*found.module);
    found.module = &modules_[found.module];
    exports_[symbols_[body.slot]] = found;
  }
}

embedded_module launch_snapshot::keep(const embedded_module& module) {
  return {keep(std::string_view(module.bitcode, module.size)), module.size,
          tables_.emplace_back(module.symbols, module.symbols + module.symbol_count).data(),
          module.symbol_count};
}

const stage* launch_snapshot::keep(const stage& code) {
  std::vector<capture>& captures = captures_.emplace_back(code.captures, code.captures + code.capture_count);
  for (capture& held : captures) held.name = keep(std::string_view(held.name));
  return &stages_.emplace_back(keep(code.module), code.hash, keep(std::string_view(code.name)),
                               captures.data(), captures.size(), nullptr);
}

std::optional<std::uint64_t> launch_snapshot::read(const field& place, const void* const* symbols) const {
  const auto found = std::ranges::find(values_, place, &known_field::place);
  // Symbols have other numbers if other files were linked.
  if (found == values_.end() || (place.in_symbol && symbols[place.holder] != symbols_[place.holder]))
    return {};
  return found->bits;
}

exported_function launch_snapshot::find_export(const void* address) const {
  const auto found = exports_.find(address);
  return found == exports_.end() ? exported_function{} : found->second;
}

bool launch_snapshot::is_in_array(std::uintptr_t address) const {
  return std::ranges::count(in_arrays_, address) > 0;
}

} // namespace ferry::detail
