// Compiles a program's kernels with no launch to look at, and with no such device present.
#pragma once

#include "ferry/program_file.hpp"

#include <functional>

namespace ferry::tool {

struct target {
  /// Throws `usage_error` for a name that is none.
  explicit target(const std::string& given);

  std::string name, extension;
  std::optional<detail::gpu_spec> gpu;
  std::string processor; ///< of a CPU; empty for this one
};

/// What the code is made for.
enum class launches {
  usual, ///< with no timeout, on aligned arrays below 1 GiB that do not overlap
  any
};

/// Calls `take` with the request for each variant that a launch of `listed` needs: one, or for a reduction on
/// the CPU a second for its operation. `stage` is the one that the runtime would look at.
void for_each_request(
    const program_file& file, const detail::listed_kernel& listed, const target& wanted, launches kind,
    const std::function<void(detail::compile_request& request, const detail::stage& stage)>& take);

} // namespace ferry::tool
