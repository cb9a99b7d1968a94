#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Whether a thread that waits keeps no other from running, as on NVIDIA's cards from Volta on.
bool has_independent_threads(const detail::gpu_spec& spec);

/// The thin part of a GPU's compiler: its code generator, and its names for the primitives.
class gpu_target {
public:
  explicit gpu_target(const detail::gpu_spec& spec);

  /// Takes `k.module` as portable GPU IR, and brings it into the form that LLVM's passes for the target
  /// expect.
  void lower(kernel& k) const;

  /// The code that the driver loads.
  std::string emit(kernel& k, optimizer& passes) const;

  std::unique_ptr<TargetMachine> machine;
  unsigned lanes = 1; ///< that `primitive::shuffle_down` spans
};

} // namespace ferry::compiler
