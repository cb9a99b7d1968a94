#include "runtime/discovery.hpp"

#include "backends/gpu/backend.hpp"
#include "runtime/libraries.hpp"
#include "runtime/process.hpp"
#include "runtime/settings.hpp"
#include "runtime/trace.hpp"

namespace ferry::detail {
namespace {

/// The host has the first bit of a `holder_set`.
constexpr int max_gpus = 63;

/// Whether Ferry's tests have passed on a real driver of this kind.
bool is_proven(device_kind kind) { return kind == device_kind::cpu || kind == device_kind::opencl; }

struct back_end_state {
  found_devices found;
  bool searched = false, thorough = false;
  unsigned generation = 0;
};

void search(device_kind kind, back_end_state& state) {
  static int gpu_count = 0;
  std::string problem;
  discovery seen;
  const settings& chosen = current_settings();
  const trace_span span(activity::set_up, "finding devices", name_of(kind));
  if (void* entry = load_entry(name_of(kind), "ferry_discover", problem))
    reinterpret_cast<decltype(&ferry_discover)>(entry)({state.thorough, chosen.allows(feature::spirv)}, seen);
  else
    seen.remarks.push_back(problem);

  std::vector<backend*>& devices = state.found.devices;
  while (devices.size() < seen.devices.size() && gpu_count < max_gpus) {
    const std::string id = name_of(kind) + (":" + std::to_string(devices.size()));
    devices.push_back(
        new gpu::gpu_backend(*seen.devices[devices.size()], kind, id, host_holder << ++gpu_count));
    if (chosen.logs(topic::devices)) log_line(id + ": " + devices.back()->info().name);
  }
  if (chosen.logs(topic::devices))
    for (const std::string& remark : seen.remarks) log_line(name_of(kind) + (": " + remark));
  state.found.remarks = std::move(seen.remarks);
}

found_devices discover(device_kind kind, bool thorough) {
  static auto* const states = new std::map<device_kind, back_end_state>;
  const std::lock_guard lock(process_mutex());
  back_end_state& state = (*states)[kind];
  // A driver that has started in the parent would hang in a forked child.
  const bool inherited = !state.found.devices.empty() && state.generation != fork_generation();
  if (!inherited && (!state.searched || (thorough && !state.thorough))) {
    state.searched = true;
    state.thorough = thorough;
    state.generation = fork_generation();
    search(kind, state);
  }
  return state.found;
}

} // namespace

const char* name_of(device_kind kind) {
  constexpr const char* names[] = {"cpu", "cuda", "hip", "opencl"};
  return names[static_cast<int>(kind)];
}

found_devices discover(device_kind kind) {
  return kind == device_kind::cpu ? found_devices{{&host_backend()}, {}} : discover(kind, true);
}

std::vector<std::string> remarks_on(device_kind kind) { return discover(kind).remarks; }

std::string reservation_about(backend& device) {
  if (!is_proven(device.info().kind)) return "this back end has yet to pass Ferry's tests on a real GPU";
  if (!device.context()) return {};
  const gpu_description& described = device.context()->driver.describe();
  if (described.spec.is_cpu) return "it is a CPU, for which Ferry has a back end of its own";
  return described.shortcoming.empty() && !described.spec.has_doubles ? "it has no double precision"
                                                                      : described.shortcoming;
}

backend& best_device() {
  for (const device_kind kind : {device_kind::cuda, device_kind::hip, device_kind::opencl})
    if (is_proven(kind))
      for (backend* device : discover(kind, false).devices)
        if (reservation_about(*device).empty()) return *device;
  return host_backend();
}

} // namespace ferry::detail
