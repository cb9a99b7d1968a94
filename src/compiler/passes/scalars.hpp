#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Splits the short vectors that the C++ ABI makes of `std::complex<float>` and small structs into their
/// elements. Runs before captures are bound, which knows scalars only.
void split_short_vectors(kernel& k, Function& item);

} // namespace ferry::compiler
