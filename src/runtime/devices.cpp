#include "runtime/discovery.hpp"
#include "runtime/settings.hpp"

#include <ferry/error.hpp>

#include <algorithm>
#include <atomic>

namespace ferry {
namespace {

constexpr device_kind all_kinds[] = {device_kind::cpu, device_kind::cuda, device_kind::hip,
                                     device_kind::opencl};

constinit std::atomic<detail::backend*> chosen_default{nullptr};

/// `origin` says who asked, for the error.
device find(std::string_view id, const std::string& origin) {
  const std::string wanted = detail::normalized(id);
  const std::size_t colon = wanted.find(':');
  const std::string kind = wanted.substr(0, colon);
  const std::string number = colon == std::string::npos ? "0" : wanted.substr(colon + 1);
  const auto* known = std::ranges::find(all_kinds, kind, detail::name_of);
  if (known == std::end(all_kinds) || number.empty() ||
      number.find_first_not_of("0123456789") != std::string::npos)
    throw usage_error(origin + ": '" + wanted +
                      "' is not valid. Use one of: cpu, cuda, hip, opencl, with an " +
                      "optional number as in cuda:1");

  const std::string numbered = kind + ":" + number;
  const detail::found_devices found = detail::discover(*known);
  for (detail::backend* candidate : found.devices)
    if (candidate->info().id == numbered || candidate->info().id + ":0" == numbered) return device(candidate);
  std::string why, present;
  for (const std::string& remark : found.remarks) why += (why.empty() ? "" : "; ") + remark;
  for (const device candidate : devices()) present += (present.empty() ? "" : ", ") + candidate.id();
  throw device_error(origin + ": " + (why.empty() ? "there is no such device" : why) +
                     ". Devices here: " + present);
}

} // namespace

detail::backend& device::backend() const { return backend_ ? *backend_ : default_device().backend(); }
std::string device::id() const { return backend().info().id; }
std::string device::name() const { return backend().info().name; }
device_kind device::kind() const { return backend().info().kind; }
std::size_t device::memory() const { return backend().info().memory; }
std::size_t device::max_allocation() const { return backend().info().max_allocation; }
int device::compute_units() const { return backend().info().compute_units; }
int device::vector_bits() const { return backend().info().vector_bits; }

int device::max_group_size() const { return backend().info().max_group; }
std::size_t device::max_shared_bytes() const { return backend().info().max_shared_bytes; }
int device::lanes() const { return backend().info().lanes; }

std::vector<device> devices() {
  std::vector<device> all;
  for (const device_kind kind : all_kinds)
    for (detail::backend* found : detail::discover(kind).devices) all.emplace_back(found);
  return all;
}

device find_device(std::string_view id) { return find(id, "find_device(\"" + std::string(id) + "\")"); }

device default_device() {
  if (detail::backend* known = chosen_default.load(std::memory_order_acquire)) return device(known);
  const std::string& named = detail::current_settings().device;
  const device found = named.empty() ? device(&detail::best_device()) : find(named, "FERRY_DEVICE=" + named);
  detail::backend* expected = nullptr;
  return chosen_default.compare_exchange_strong(expected, &found.backend()) ? found : device(expected);
}

void set_default_device(device chosen) { chosen_default = &chosen.backend(); }

} // namespace ferry
