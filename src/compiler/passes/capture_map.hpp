#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace ferry::compiler {

/// Memory is known by the capture that refers to it, or by one of these. Shared arrays count down from the
/// last.
enum : int {
  unknown_memory = -1,
  own_memory = -2,
  input_memory = -3,
  output_memory = -4,
  shared_memory = -5
};

/// One side of an instruction that reads or writes memory.
struct memory_access {
  Instruction* instruction;
  const Use* pointer;
  bool reads, writes;
  SmallVector<int, 2> regions{};
};

void add_accesses(Instruction& instruction, SmallVectorImpl<memory_access>& accesses);

/// A load at a fixed place in a captured object or a global.
struct field_load {
  Value* base; ///< a global, the closure parameter, or another such load
  std::int64_t offset;
  int holder;       ///< the capture whose memory it reads
  int part_of = -1; ///< the array, container, reference or constant that it is a part of
  int pointee = -1; ///< the capture whose memory it points to
};

/// Finds which captures the item's accesses touch, and which of its loads no item can change.
class capture_map {
public:
  explicit capture_map(kernel& k);

  detail::region region(int capture) const;

  /// Whether a write to one may change the other at this launch.
  bool overlap(int first, int second) const;

  /// The capture whose memory starts at `base`, or `unknown_memory`.
  int capture_at(const Value* base) const;

  MapVector<LoadInst*, field_load> stable; ///< each after the load that is its base
  SmallVector<memory_access> accesses;

private:
  void find_fields(const SmallPtrSetImpl<const LoadInst*>& changing);
  void classify(field_load& field, const LoadInst& load) const;

  void find_regions(memory_access& access) const;
  bool may_change(const memory_access& write, const LoadInst& load, const field_load& field) const;

  kernel& k_;
  ArrayRef<detail::capture> captures_;
  FunctionAnalysisManager& analyses_;
};

} // namespace ferry::compiler
