#pragma once

#include "compiler/ir_tools.hpp"

#include <map>

namespace ferry::compiler {

/// The address of a load or a store, as `offsets` has it, with sums and constant multiples in the indices
/// taken apart too.
class linear_address {
public:
  explicit linear_address(Instruction& access);

  /// In bytes, if it is a constant.
  std::optional<std::int64_t> distance_from(const linear_address& other) const;

private:
  void add(Value* index, std::uint64_t factor, unsigned depth);

  Value* base_;
  std::map<Value*, std::uint64_t> terms_;
  std::uint64_t constant_;
};

} // namespace ferry::compiler
