// A vendor's library, loaded at run time: the calls that CUDA and HIP share, and the few things that each
// does in its own way.
#pragma once

#include "backends/cuda/abi.hpp"
#include "common/gpu_driver.hpp"

#include <string>

namespace ferry::detail::cuda {

template <class... Parameters>
struct call {
  const char* symbol = nullptr;
  result (*function)(Parameters...) = nullptr;

  result operator()(Parameters... arguments) const { return function(arguments...); }
};

/// What a thread must have current to work on a device: a context in CUDA, and the device's number in HIP.
using context = std::uintptr_t;

/// Never destroyed once it is in use.
class driver {
public:
  virtual ~driver() = default;

#define FERRY_DECLARE(name, cuda_symbol, hip_symbol, ...) call<__VA_ARGS__> name;
  FERRY_SHARED_CALLS(FERRY_DECLARE)
#undef FERRY_DECLARE

  const dialect values;

  /// Throws `device_error` for a device that Ferry cannot use.
  virtual gpu_description describe(int ordinal) const = 0;
  virtual context retain_context(int ordinal) const = 0;
  virtual context current_context() const = 0;
  virtual void make_current(context wanted) const = 0;

  /// Initializes the driver, and returns the number of its devices.
  int start() const;

  /// Throws `device_error` unless the call succeeds.
  template <class... Parameters, class... Arguments>
  void check(const call<Parameters...>& what, Arguments... arguments) const {
    if (const result code = what(arguments...); code != success) fail(what.symbol, code);
  }

  [[noreturn]] void fail(const char* symbol, result code, const std::string& details = {}) const;

  /// Whether the program's exit has come so far that the driver, and its pinned memory, may be gone.
  static bool has_shut_down();
  void require_running() const;

  const std::string& file() const { return file_; }

protected:
  driver(void* library, std::string file, dialect values)
      : values(values), library_(library), file_(std::move(file)) {}

  /// Null for a code that the driver does not know.
  virtual const char* error_name(result code) const = 0;

  /// Throws `device_error` if the library lacks it.
  void* find(const char* symbol) const;

  template <class... Parameters>
  void bind(call<Parameters...>& to, const char* symbol) const {
    to = {symbol, reinterpret_cast<result (*)(Parameters...)>(find(symbol))};
  }

private:
  void* library_;
  std::string file_;
};

/// Null if there is no such file. Throws `device_error` if there is one that cannot be loaded.
void* open_library(const std::string& file);

/// Each of the two back ends defines this. Throws `device_error` with the reason why there is no driver.
std::unique_ptr<driver> open_driver();

/// A device's driver and context.
struct connection {
  const driver& api;
  context own;

  /// Runs `work` with the context current, and then puts back what the calling thread had.
  template <class Work>
  auto run(Work work) const {
    const scope entered(*this);
    return work();
  }

  /// For clean-up, which has nobody to report to and is needless once the driver is gone.
  template <class Work>
  void run_quietly(Work work) const noexcept {
    try {
      run(work);
    } catch (...) { // NOLINT(bugprone-empty-catch)
    }
  }

private:
  class scope {
  public:
    explicit scope(const connection& of);
    scope(const scope&) = delete;
    ~scope();

  private:
    const connection& of_;
    context before_;
  };
};

inline device_pointer to_pointer(device_address address) {
  return reinterpret_cast<device_pointer>(address.buffer) + address.offset;
}

/// For integers that an interface carries in a pointer.
inline void* as_pointer(std::uintptr_t bits) {
  return reinterpret_cast<void*>(bits); // NOLINT(performance-no-int-to-ptr)
}

} // namespace ferry::detail::cuda
