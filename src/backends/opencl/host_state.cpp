#include "backends/opencl/host_state.hpp"

#include <array>
#include <csignal>
#include <dlfcn.h>
#include <mutex>
#include <sys/auxv.h>

namespace ferry::detail::opencl {
namespace {

constexpr int standard_signals = 32;

std::mutex mutex;
int open_scopes = 0;
std::array<struct sigaction, standard_signals> wanted;

/// The start of the program or library that holds `address`, or null.
const void* object_at(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) ? found.dli_fbase : nullptr;
}

/// Another thread may change a handler meanwhile. One that is not in a library cannot be the driver's.
bool may_be_drivers(const struct sigaction& action) {
  const void* object = object_at(reinterpret_cast<const void*>(action.sa_handler));
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return object && object != object_at(reinterpret_cast<const void*>(getauxval(AT_PHDR)));
}

} // namespace

kept_signal_handlers::kept_signal_handlers() {
  const std::lock_guard lock(mutex);
  if (open_scopes++ > 0) return;
  for (int number = 1; number < standard_signals; ++number) sigaction(number, nullptr, &wanted[number]);
}

kept_signal_handlers::~kept_signal_handlers() {
  const std::lock_guard lock(mutex);
  --open_scopes;
  for (int number = 1; number < standard_signals; ++number) {
    struct sigaction now{};
    sigaction(number, nullptr, &now);
    if (now.sa_handler == wanted[number].sa_handler) continue;
    if (may_be_drivers(now))
      sigaction(number, &wanted[number], nullptr);
    else
      wanted[number] = now;
  }
}

} // namespace ferry::detail::opencl
