// Loads the compiler on demand, and calls it. Callers hold `process_mutex`. Failures are `device_error`s.
#pragma once

#include "runtime/backend.hpp"

namespace ferry::detail {

/// Fills in the request's target and switches, and compiles it.
compile_result compile(compile_request request, const device_info& device);

/// For the `ferry` tool, whose request has its own target and symbols.
FERRY_API compile_result compile_offline(compile_request request);

compile_result compile_continuation(const char* kernel_name, const std::string& bitcode,
                                    const device_info& device);

} // namespace ferry::detail
