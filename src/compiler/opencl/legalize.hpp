// Reduces portable IR to the little that OpenCL C and SPIR-V both have:
//
// - Values are i1, i8, i16, i32, i64, float, double and pointers. Arithmetic is on 32 and 64 bits only,
// beside
//   logic on i1. A vector is only loaded, stored, built and taken apart. Nothing is undefined or frozen,
//   and no constant is an expression.
// - `nsw` is left only where an overflow would be undefined behaviour, as it is in C.
// - Addresses are a pointer and an i64 count of bytes. Variables are byte arrays of constant size.
// - Atomics are relaxed, on i32 or i64, and are loads or those that OpenCL 1.2 has. Only the old value of a
// `cmpxchg`
//   is used.
// - Calls are of the module's functions, the primitives, and what has a `builtin_for`.
// - Control flow is reducible, and made of branches and returns.
#pragma once

#include "common/gpu_spec.hpp"
#include "compiler/gpu/portable_ir.hpp"
#include "compiler/ir_tools.hpp"
#include "compiler/optimizer.hpp"

#include <llvm/ADT/SetVector.h>

namespace ferry::compiler::opencl {

/// Also gives each pointer parameter of an entry its offset.
void legalize(Module& module, optimizer& passes, const detail::gpu_spec& spec);

/// `i64 (i64, i64)`: OpenCL's unsigned `mul_hi`.
inline constexpr const char* high_product = "ferry_high_product";

/// A function of OpenCL's library.
struct builtin {
  const char* name;
  unsigned number; ///< in SPIR-V's instruction set OpenCL.std
  unsigned arity;
};

/// The one that does what an instruction does, given its first operands.
std::optional<builtin> builtin_for(const Instruction& instruction);

/// Throws `beyond_device`.
[[noreturn]] void give_up(const Instruction& instruction);

SmallSetVector<const GlobalVariable*, 4> shared_arrays_of(const Function& function);

/// The type of an instruction's value once written, where a `cmpxchg` gives only the old one.
inline Type* result_type(const Instruction& instruction) {
  return isa<AtomicCmpXchgInst>(instruction) ? instruction.getOperand(1)->getType() : instruction.getType();
}

inline bool is_entry(const Function& function) {
  return !function.isDeclaration() && !function.hasLocalLinkage();
}
unsigned group_size_of(const Function& entry);

inline bool is_private(const Value* pointer) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  return space != global_space && space != shared_space && space != constant_space;
}

/// Whether OpenCL has numbers of this type in memory.
inline bool is_plain_number(const Type* type) {
  return type->isFloatTy() || type->isDoubleTy() || type->isIntegerTy(8) || type->isIntegerTy(16) ||
         type->isIntegerTy(32) || type->isIntegerTy(64);
}

// The steps, in order. Each may leave work for those after it.

/// Turns memcpy, memmove and memset into loads and stores.
void expand_block_moves(Function& function);

/// Builds all atomics from OpenCL's few, and ordering from fences.
void expand_atomics(Function& function);

/// Writes out the intrinsics that OpenCL has no function for.
void expand_intrinsics(Function& function, const detail::gpu_spec& spec);

/// Splits vectors, structs and arrays into their elements.
void split_composites(Function& function);

/// Moves integer arithmetic to 32 bits or a multiple of 64, and writes out the wide operations that do not
/// work limb by limb.
void round_up_integers(Function& function);

/// Splits integers of unusual widths into limbs of 64 bits.
void split_integers(Function& function);

} // namespace ferry::compiler::opencl
