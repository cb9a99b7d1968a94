#include "runtime/backend.hpp"
#include "runtime/settings.hpp"

#include <ferry/error.hpp>

#include <atomic>

namespace ferry {
namespace {

constinit std::atomic<detail::backend*> chosen_default{nullptr};

/// `origin` says who asked, for the error.
device find(std::string_view id, const std::string& origin) {
  const std::string wanted = detail::normalized(id);
  const std::size_t colon = wanted.find(':');
  const std::string kind = wanted.substr(0, colon);
  const std::string number = colon == std::string::npos ? "0" : wanted.substr(colon + 1);
  if ((kind != "cpu" && kind != "cuda" && kind != "hip" && kind != "opencl") || number.empty() ||
      number.find_first_not_of("0123456789") != std::string::npos)
    throw usage_error(origin + ": '" + wanted +
                      "' is not valid. Use one of: cpu, cuda, hip, opencl, with an " +
                      "optional number as in cuda:1");

  const std::string numbered = kind + ":" + number;
  std::string present;
  for (const device candidate : devices()) {
    if (candidate.id() == numbered || candidate.id() + ":0" == numbered) return candidate;
    present += (present.empty() ? "" : ", ") + candidate.id();
  }
  throw device_error(origin + ": there is no such device. Devices here: " + present);
}

} // namespace

detail::backend& device::backend() const { return backend_ ? *backend_ : default_device().backend(); }
std::string device::id() const { return backend().info().id; }
std::string device::name() const { return backend().info().name; }
device_kind device::kind() const { return backend().info().kind; }
std::size_t device::memory() const { return backend().info().memory; }
int device::compute_units() const { return backend().info().compute_units; }
int device::vector_bits() const { return backend().info().vector_bits; }

std::vector<device> devices() { return {device(&detail::host_backend())}; }

device find_device(std::string_view id) { return find(id, "find_device(\"" + std::string(id) + "\")"); }

device default_device() {
  if (detail::backend* known = chosen_default.load(std::memory_order_acquire)) return device(known);
  const std::string& named = detail::current_settings().device;
  const device found = named.empty() ? devices().front() : find(named, "FERRY_DEVICE=" + named);
  detail::backend* expected = nullptr;
  return chosen_default.compare_exchange_strong(expected, &found.backend()) ? found : device(expected);
}

void set_default_device(device chosen) { chosen_default = &chosen.backend(); }

} // namespace ferry
