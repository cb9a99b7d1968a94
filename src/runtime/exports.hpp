#pragma once

#include "common/compiler_interface.hpp"

namespace ferry::detail {

/// The IR of the function at `address`, if a loaded file embeds it.
exported_function find_export(const void* address);

/// How many such files have gone. Another function may since have taken the address of one of theirs.
unsigned files_unloaded();

} // namespace ferry::detail
