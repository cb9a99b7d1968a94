// Finished code in a section of a program or a library. The section is not loaded, so it is read from the
// file.
#pragma once

#include "runtime/variant.hpp"

#include <span>

namespace ferry::detail {

inline constexpr const char* precompiled_section = ".ferry.code";

/// One variant for the section. Of those for one stage and target, the first that fits is used.
FERRY_API std::string precompiled_entry(const compile_request& request, const compile_result& compiled,
                                        std::uint64_t stage_hash);

/// The section's contents.
FERRY_API std::string index_precompiled(std::span<const std::string> entries);

enum class precompiled_fit {
  faithful, ///< it gives the bits that the compiler's code would, and no setting asks for other code
  runs
};

/// Null if there is none that fits. It is not loaded yet.
std::unique_ptr<variant> find_precompiled(backend& device, const stage_use& use, precompiled_fit wanted);

} // namespace ferry::detail
