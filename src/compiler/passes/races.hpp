#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Makes a store fail with a `usage_error` when every item would do it, to one address, with values that
/// differ or build on each other: the plain `sum += ...`. Runs on the whole item, where locks around it still
/// show.
void reject_plain_races(kernel& k);

} // namespace ferry::compiler
