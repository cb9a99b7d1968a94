#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Lets items assign to neighbouring elements of a `std::vector<bool>`, which share a word. Runs before
/// inlining.
void make_bit_writes_atomic(kernel& k);

/// Makes a store fail with a `usage_error` when items would make it to one address, with values that differ
/// or build on each other: the plain `sum += ...`. Runs on the whole item, where locks around it still show.
void reject_plain_races(kernel& k);

} // namespace ferry::compiler
