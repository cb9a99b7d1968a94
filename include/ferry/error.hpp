#pragma once

#include <ferry/detail/export.hpp>

#include <stdexcept>

namespace ferry {

/// The base of every exception that Ferry throws.
struct FERRY_API error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An index outside an array or a standard container.
struct FERRY_API bounds_error : error {
  using error::error;
};

/// An integer division by zero, or of the lowest value by -1.
struct FERRY_API arithmetic_error : error {
  using error::error;
};

/// A negative or mismatched shape, a bad setting, or a plain race.
struct FERRY_API usage_error : error {
  using error::error;
};

/// A launch that met its timeout or was asked to stop.
struct FERRY_API cancelled : error {
  using error::error;
};

/// A missing device, no memory, or a failure of the compiler or a driver.
struct FERRY_API device_error : error {
  using error::error;
};

} // namespace ferry
