#pragma once

#include "common/compiler_interface.hpp"

namespace ferry::detail {

/// The IR of the function at `address`, if a loaded file embeds it.
exported_function find_export(const void* address);

} // namespace ferry::detail
