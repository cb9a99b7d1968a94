#pragma once

#include "kernel.hpp"

namespace stand_in {

/// Compiles textual IR for the host. `architecture` is the start of the triple that it must have. The code is
/// never freed. Throws `failure`.
std::vector<kernel> compile(const std::string& ir, const char* architecture,
                            const constant_placer& place_constant);

} // namespace stand_in
