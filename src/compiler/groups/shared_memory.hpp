// A group's shared memory is one block, which the item gets as its `in` parameter. The collectives' scratch
// memory comes first, and then each array, after all those that may be alive beside it.
#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Replaces the calls that ask for shared memory by markers, and checks their sizes against the device's
/// limit.
void lay_out_shared_memory(kernel& k);

/// The number of the array whose start `value` is. Arrays do not overlap.
std::optional<unsigned> shared_array_of(const Value& value);

/// The bytes of such an array, if it is the user's and they are a constant.
std::optional<std::uint64_t> shared_size_of(const Value& start);

/// The loads from which the sizes of the arrays are computed.
SmallVector<const LoadInst*> loads_that_size_shared_memory(Function& item);

/// Whether a pointer into shared memory may be read from memory.
bool shared_memory_escapes(Function& item);

/// Sizes the scratch memory for the collectives that are left, and replaces all markers by addresses. Sets
/// `result.groups.shared_bytes`.
void place_shared_memory(kernel& k);

} // namespace ferry::compiler
