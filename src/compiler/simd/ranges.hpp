#pragma once

#include "compiler/kernel.hpp"

#include <llvm/IR/ConstantRange.h>

namespace ferry::compiler {

/// Bounds on integer values, from their operands. LLVM's own analyses stop a few operands deep, which is less
/// than a sum of nine bytes needs.
class value_ranges {
public:
  ConstantRange of(const Value& value);

private:
  ConstantRange compute(const Value& value);

  DenseMap<const Value*, ConstantRange> known_;
};

} // namespace ferry::compiler
