#include "backends/cuda/device.hpp"

#include <ferry/error.hpp>

namespace ferry::detail {
namespace {

void search(discovery& found) {
  const cuda::driver& api = *cuda::open_driver().release();
  const int count = api.start();
  if (count == 0) found.remarks.push_back(api.file() + " reports no device");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      found.devices.push_back(cuda::make_device(api, ordinal));
    } catch (const device_error& reason) {
      found.remarks.push_back("device " + std::to_string(ordinal) + " was left out: " + reason.what());
    }
  }
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of host memory
void ferry_discover(const discovery_request&, discovery& found) noexcept {
  static discovery* known = nullptr;
  if (!known) {
    known = new discovery;
    try {
      search(*known);
    } catch (const device_error& reason) {
      known->remarks.emplace_back(reason.what());
    }
  }
  found = *known;
}

} // namespace ferry::detail
