#include "backends/cuda/driver.hpp"

#include <ferry/error.hpp>

#include <atomic>
#include <cstdlib>
#include <dlfcn.h>

namespace ferry::detail::cuda {
namespace {

constinit std::atomic<bool> exiting{false};

} // namespace

void* open_library(const std::string& file) {
  if (void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) return library;
  const std::string reason = dlerror();
  if (reason.starts_with(file + ": cannot open shared object file")) return nullptr;
  throw device_error(file + " could not be loaded: " + reason);
}

void* driver::find(const char* symbol) const {
  if (void* found = dlsym(library_, symbol)) return found;
  throw device_error(file_ + " has no " + symbol);
}

int driver::start() const {
  check(init, 0U);
  // Handlers run in reverse, so this one comes before those of the driver. HIP cannot be called after its
  // own.
  std::atexit([] { exiting = true; });
  int count = 0;
  check(count_devices, &count);
  return count;
}

bool driver::has_shut_down() { return exiting.load(std::memory_order_relaxed); }

void driver::require_running() const {
  if (has_shut_down()) throw device_error(file_ + " has shut down, because the program is exiting");
}

void driver::fail(const char* symbol, result code, const std::string& details) const {
  const char* name = error_name(code);
  throw device_error(symbol + (" failed with " + (name ? name : "error " + std::to_string(code))) +
                     (details.empty() ? "" : ": " + details));
}

connection::scope::scope(const connection& of) : of_(of) {
  of.api.require_running();
  before_ = of.api.current_context();
  if (before_ != of.own) of.api.make_current(of.own);
}

connection::scope::~scope() {
  try {
    if (before_ != of_.own) of_.api.make_current(before_);
  } catch (const device_error&) { // NOLINT(bugprone-empty-catch): the work is done, and that context is gone
  }
}

} // namespace ferry::detail::cuda
