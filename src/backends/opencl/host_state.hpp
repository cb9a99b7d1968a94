// Keeps drivers and the program from disturbing each other.
#pragma once

#include <cfenv>

namespace ferry::detail::opencl {

/// Gives the thread the default floating-point mode for a scope. A CPU driver's threads inherit their
/// creator's mode, and some drivers run kernels on the calling thread.
class default_float_mode {
public:
  default_float_mode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  default_float_mode(const default_float_mode&) = delete;
  ~default_float_mode() { std::fesetenv(&saved_); }

private:
  std::fenv_t saved_{};
};

/// Takes out the signal handlers that a driver installs during a scope. PoCL's would hide the program's
/// divisions by zero, and those of a driver's LLVM its crashes and interrupts. Scopes may overlap.
class kept_signal_handlers {
public:
  kept_signal_handlers();
  kept_signal_handlers(const kept_signal_handlers&) = delete;
  ~kept_signal_handlers();
};

/// For the slow calls, in which a driver may start threads or its compiler.
struct kept_host_state {
  default_float_mode mode;
  kept_signal_handlers handlers;
};

} // namespace ferry::detail::opencl
