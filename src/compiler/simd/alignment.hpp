#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// A function of the item's parameters that gives the number, within memory, of the element to which a step's
/// main store goes. Steps that start where it is a multiple of the lanes store whole cache lines. Null if the
/// step has no store whose address is that simple.
Function* build_store_phase(Function& step);

} // namespace ferry::compiler
