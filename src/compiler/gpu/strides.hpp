#pragma once

#include "compiler/gpu/roots.hpp"
#include "compiler/simd/polynomial.hpp"

namespace ferry::compiler {

/// An access through one parameter, and its offset in bytes as a polynomial. A symbol is the number of an
/// integer parameter, or lies past those and stands for a value that is not understood.
struct strided_access {
  memory_access access;
  Argument* base;
  polynomial offset;

  /// The distance between neighbouring items' accesses, if it is a constant.
  std::optional<std::int64_t> x_stride() const {
    return offset.split(static_cast<unsigned>(parameter::x)).first.as_constant();
  }
};

SmallVector<strided_access, 0> find_strides(Function& item);

/// Records in each root's `covered` what every item writes, so that the runtime can tell when a launch
/// overwrites memory and need not upload it.
void find_coverage(kernel& k, root_table& roots);

} // namespace ferry::compiler
