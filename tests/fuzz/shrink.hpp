#pragma once

#include "tree.hpp"

#include <functional>
#include <optional>

namespace fuzz {

/// The position of the first kernel that still shows the failure. They come in batches, which build faster.
using failure_finder = std::function<std::optional<std::size_t>(const std::vector<kernel>&)>;

/// Removes sizes and parts of the tree for as long as the kernel still fails.
kernel shrink(kernel failing, const failure_finder& first_failing);

} // namespace fuzz
