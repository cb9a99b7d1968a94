#pragma once

#include "runtime/gpu_context.hpp"

#include <ferry/detail/storage.hpp>

namespace ferry::detail {

/// Copies in row-major order between layouts of one size that do not overlap, by a launch on the device. A
/// driver would take a call for each row. Returns false, having done nothing, if there is no compiler.
bool copy_by_kernel(const layout& to, const layout& from, const gpu_context& device);

} // namespace ferry::detail
