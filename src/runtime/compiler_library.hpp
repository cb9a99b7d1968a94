// Loads the compiler on demand, and calls it, on one thread at a time. Failures are `device_error`s.
#pragma once

#include "runtime/backend.hpp"

namespace ferry::detail {

/// Returns why it cannot be loaded, or nothing.
std::string load_compiler();

/// A request that has only the switches of the settings, and the device's target.
FERRY_API compile_request request_for(const device_info& device);

/// `target_name` is for the log.
FERRY_API compile_result compile(const compile_request& request, const std::string& target_name);

/// Gives a shared object.
FERRY_API std::string compile_continuation(const compile_request& request, const std::string& kernel_name,
                                           const std::string& bitcode);

/// For FERRY_LOG=compile: says how a variant came about, and gives the compiler's notes.
void log_variant(const std::string& name, const compile_result& compiled, const std::string& event);

} // namespace ferry::detail
