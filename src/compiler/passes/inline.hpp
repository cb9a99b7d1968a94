#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Inlines into the item every call on a path that stays in compiled code, and simplifies the result. Calls
/// in cold regions stay, as do recursive ones and those past a size limit; they become exits.
void inline_callees(kernel& k);

} // namespace ferry::compiler
