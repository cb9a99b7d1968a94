// What a GPU kernel is given. Code asks for words and buffers by calls, which become parameters at the end.
#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

namespace ferry::compiler {

using detail::gpu_root;
using detail::gpu_value;

/// The number of the word that has `value`.
std::uint32_t word_for(kernel& k, const gpu_value& value);

/// The number of the word that has an invariant, or the closure's address, by the item's parameter for it.
std::uint32_t word_for(kernel& k, unsigned position);

/// The word at the launch that asked for this variant. It must be the width or an invariant.
std::uint64_t sample_of(kernel& k, unsigned position);

/// An `i64`.
Value* read_word(IRBuilderBase& build, std::uint32_t word);

/// A global pointer, or for the tables a constant one.
Value* read_buffer(IRBuilderBase& build, std::uint32_t buffer);

/// Makes a version of the item read its invariants that are numbers from words.
void read_invariants(kernel& k, Function& version);

/// Replaces `entry` by a function with a parameter for each buffer and word that it asks for, and lists those
/// in `listed`.
void make_parameters(kernel& k, Function& entry, detail::gpu_entry& listed);

} // namespace ferry::compiler
