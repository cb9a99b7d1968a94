#include "backends/cuda/device.hpp"

#include <ferry/error.hpp>

namespace ferry::detail {
namespace {

void add_device(const cuda::driver& api, int ordinal, discovery& found) {
  try {
    found.devices.push_back(cuda::make_device(api, ordinal));
  } catch (const device_error& reason) {
    found.remarks.push_back("device " + std::to_string(ordinal) + " was left out: " + reason.what());
  }
}

discovery search() {
  discovery found;
  try {
    const cuda::driver& api = *cuda::open_driver().release();
    const int count = api.start();
    if (count == 0) found.remarks.push_back(api.file() + " reports no device");
    for (int ordinal = 0; ordinal < count; ++ordinal) add_device(api, ordinal, found);
  } catch (const device_error& reason) {
    found.remarks.emplace_back(reason.what());
  }
  return found;
}

/// Never destroyed, so that a program's static destructors may ask too.
const discovery& known() {
  static const discovery& found = *new discovery(search());
  return found;
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of host memory
void ferry_discover(const discovery_request&, discovery& found) noexcept { found = known(); }

} // namespace ferry::detail
