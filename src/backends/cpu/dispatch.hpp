#pragma once

#include "runtime/backend.hpp"

namespace ferry::detail::cpu {

/// Cuts a launch into pieces, and runs them on as many of `cores` threads as pay.
void dispatch(const command& launch, int cores);

} // namespace ferry::detail::cpu
