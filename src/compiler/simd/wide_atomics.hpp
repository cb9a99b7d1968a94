#pragma once

#include "compiler/simd/wide_values.hpp"

namespace ferry::compiler {

/// Whether it is an atomic update of one integer by all lanes, which a single update can stand for.
bool lanes_combine(const shapes& values, const Instruction& instruction);

/// Emits that single update. Each lane of `mask` gets the old value that it would have had in its turn.
Value* emit_combined_update(wide_values& values, AtomicRMWInst& original, Value* mask);

} // namespace ferry::compiler
