#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/lanes.hpp"
#include "compiler/simd/prepare.hpp"

namespace ferry::compiler {

/// `void (buffer, address, i32 count, i32 size, i32 step)`: moves a block of the item's row to or from an
/// interleaved buffer. It has `count` elements of `size` bytes, from `address` on in the direction of `step`.
inline constexpr const char* fetch_row_function = "ferry.fetch_row";
inline constexpr const char* flush_row_function = "ferry.flush_row";

/// When each item's loop walks a row of its own, lanes would gather and scatter at every step. This sends
/// such accesses through a private buffer that is moved a block at a time, which lanes do with whole vectors
/// and a transposition. A row that an outer loop reads again and again is fetched once. Runs on a prepared
/// item.
void buffer_row_walks(kernel& k, Function& item, prepared_item& prepared);

/// Emits one of those moves for all lanes of `mask`. `buffer` is where the block starts in the wide buffer.
void emit_row_move(kernel& k, IRBuilderBase& build, const CallInst& move, Value* buffer, Value* addresses,
                   Value* counts, Value* mask);

} // namespace ferry::compiler
