#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Asks for each stream that a step reads a page ahead of its loads. When a launch exceeds the cache and has
/// work between its loads, the CPU does not look far enough ahead by itself. Runs before jamming.
/// A stretch `of_group` is followed by the work of the others.
void prefetch_streams(Function& step, bool of_group);

} // namespace ferry::compiler
