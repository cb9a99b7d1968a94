#pragma once

#include "compiler/gpu/roots.hpp"

namespace ferry::compiler {

/// Chooses the roots that go to constant memory: those that nothing writes, and that loops read at places
/// which are the same for all items. The variant then depends on whether they fit.
void choose_tables(kernel& k, root_table& roots);

/// Where a root that is a table starts, given its address on the host. Null for any other root.
Value* table_start(const kernel& k, IRBuilderBase& build, std::uint32_t root, function_ref<Value*()> origin);

} // namespace ferry::compiler
