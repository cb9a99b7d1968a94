#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Turns the last target-neutral forms of a widened function into what this CPU does best: lane tests become
/// reductions, a masked access that it lacks gets a path for full masks, and large outputs bypass the cache.
/// Runs after jamming, since it branches on each copy's own mask and address. Returns whether it streams.
bool lower_vectors(kernel& k, Function& wide, bool may_stream);

} // namespace ferry::compiler
