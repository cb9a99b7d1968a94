#pragma once

#include "kernel.hpp"

#include <llvm/IR/Module.h>

namespace stand_in {

/// Turns IR for NVPTX or AMDGPU into IR that any host can run, by routing its accesses and target intrinsics
/// through the hooks of grid.hpp. Returns the entries, each of which is now a function of the same name that
/// fits `kernel::run_thread`. Throws `failure` for what a GPU, or this emulator, lacks.
std::vector<kernel> rewrite_for_host(llvm::Module& module, const constant_placer& place_constant);

} // namespace stand_in
