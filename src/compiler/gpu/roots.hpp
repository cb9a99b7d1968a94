#pragma once

#include "compiler/gpu/inputs.hpp"
#include "compiler/passes/capture_map.hpp"

#include <llvm/Analysis/MemoryLocation.h>

namespace ferry::compiler {

/// The values from which `pointer` is made by offsets and choices, without null and undefined ones.
SmallVector<Value*, 2> sources_of(Value* pointer);

/// Such a pointer has the root of the vector's start, and is not its origin.
bool is_end_of_vector(const kernel& k, const Value& source);

/// The accesses of a function, with no regions.
SmallVector<memory_access> accesses_of(Function& function);

/// How many bytes an access touches, as an `i64`.
Value* size_of(IRBuilderBase& build, const memory_access& access);

/// Keeps `result.gpu.roots`: which host memory lies behind each parameter of the item, and each global.
class root_table {
public:
  /// Reads `k.item`, whose checks still show that indices are in range.
  explicit root_table(kernel& k);

  /// Nothing for private memory, and for a pointer that may lead anywhere.
  std::optional<std::uint32_t> root_of(const Value& source);

  /// Whether accesses through the root may pass its end, as after a cast to a derived class.
  bool may_be_left(std::uint32_t root) const { return unproven_.contains(root); }

  /// Where to look for the target of a pointer that was read from memory.
  ArrayRef<std::uint32_t> all_roots();

  /// Those of the captures whose pointer may be what is read from `address`, as in `arrays[t % 2]`.
  SmallVector<std::uint32_t> roots_held_at(const Use& address);

  /// The root's address on the host, at the launch that asked for this variant.
  std::uint64_t sample_origin(std::uint32_t root) const;

  gpu_root& operator[](std::uint32_t root) { return code_.roots[root]; }

private:
  std::uint32_t add(const gpu_root& root);
  std::optional<std::uint32_t> root_of_parameter(unsigned position);
  std::optional<std::uint32_t> root_of_global(const GlobalVariable& global);
  bool stays_inside(const memory_access& access, Value& source, std::uint64_t bytes,
                    FunctionAnalysisManager& analyses) const;

  kernel& k_;
  detail::gpu_code& code_;
  DenseMap<std::uint32_t, std::uint64_t> pointer_samples_;
  DenseSet<std::uint32_t> unproven_;
  SmallVector<const GlobalVariable*> globals_;
  SmallVector<std::uint32_t> all_;
};

} // namespace ferry::compiler
