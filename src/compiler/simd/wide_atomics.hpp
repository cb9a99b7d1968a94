#pragma once

#include "compiler/simd/wide_values.hpp"

namespace ferry::compiler {

/// Whether it is an atomic update of one integer by all lanes, which costs about what a single update does.
bool lanes_combine(const shapes& values, const Instruction& instruction);

/// Emits an update for the lanes of `mask`. Lanes that hit one address share one access. Each gets the old
/// value that it would have had in its turn.
Value* emit_atomic_update(wide_values& values, AtomicRMWInst& original, Value* mask);

} // namespace ferry::compiler
