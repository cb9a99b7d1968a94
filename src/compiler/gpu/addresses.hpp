#pragma once

#include "compiler/gpu/roots.hpp"

namespace ferry::compiler {

/// Gives each access of a version of the item its address space, and turns every other pointer into the
/// host's address as a number. An access whose root is known becomes an offset into that buffer. Any other
/// looks for the root that holds its address, and exits if there is none. Records what is read and written.
void place_accesses(kernel& k, root_table& roots, Function& version);

} // namespace ferry::compiler
