#pragma once

#include "common/compiler_interface.hpp"

#include <llvm/Target/TargetMachine.h>

#include <memory>

namespace ferry::compiler {

/// This CPU's features, in LLVM's notation.
std::string host_features();

/// An instruction set, and what the vectorizer must know about it.
struct cpu_target {
  /// A `processor` that is not empty replaces `wanted`. `portable` code uses nothing beyond its instruction
  /// set.
  cpu_target(detail::instruction_set wanted, llvm::StringRef processor, bool portable);

  /// Whether there is a masked load and store for elements of `size` bytes.
  bool can_mask(std::int64_t size) const { return set == avx512 || (set == avx2 && size >= 4); }

  /// Whether it costs about what a plain one does. AVX2's masked stores are slow on many CPUs.
  bool masks_well(std::int64_t size, bool is_store) const {
    return set == avx512 || (can_mask(size) && !is_store);
  }

  /// Whether LLVM compiles a masked gather or scatter to one instruction.
  bool gathers_well(std::int64_t size) const { return set == avx512 && size >= 4; }

  using enum detail::instruction_set;
  detail::instruction_set set;
  const char* name;
  unsigned vector_bits;
  unsigned vector_registers;
  bool has_fma;
  bool can_stream;
  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace ferry::compiler
