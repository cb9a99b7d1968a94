#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Asks for each stream that a step reads a page ahead of its loads. When a launch exceeds the cache and has
/// work between its loads, the CPU does not look far enough ahead by itself. Runs before jamming.
void prefetch_streams(Function& step);

} // namespace ferry::compiler
