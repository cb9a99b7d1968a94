#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/wide_values.hpp"

namespace ferry::compiler {

/// Emits the plain loads and stores of a widened item, in the cheapest form that their addresses allow.
class wide_memory {
public:
  wide_memory(wide_values& values, const interleaving& units)
      : values_(values), build_(values.build), units_(units) {}

  static bool handles(const Instruction& instruction);

  void emit_variable(AllocaInst& original);

  /// Finds the accesses in `block` that touch the fields of neighbouring structs, and so can share vectors.
  void find_groups(BasicBlock& block);

  void emit(Instruction& original, Value* mask);

private:
  /// Accesses of one size to elements at `factor` times that size apart.
  struct group {
    SmallVector<std::pair<Instruction*, std::int64_t>, 4> members; ///< with their offsets, in elements
    unsigned factor;
    std::int64_t lowest, highest;
  };

  static bool is_plain_access(const Instruction& instruction);
  static bool try_to_join(group& fields, Instruction& access);
  Value* access(Instruction& original, Value* address, Value* stored, Value* mask);
  Value* scattered(Instruction& original, Value* addresses, Value* mask);
  Value* emit_private(Instruction& original, const AllocaInst& variable, Value* mask);
  void emit_group(const group& fields, Value* mask);
  Value* group_mask(const group& fields, Value* mask, std::int64_t start, bool exact);
  Value* private_place(const GetElementPtrInst& address);
  Value* stored_vector(Instruction& original);

  wide_values& values_;
  IRBuilder<>& build_;
  const interleaving& units_;
  std::vector<group> groups_;
  DenseMap<const Instruction*, unsigned> group_of_;
};

} // namespace ferry::compiler
