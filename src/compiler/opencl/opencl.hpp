// The OpenCL targets. Both take a module of portable GPU IR with the spirv64 triple, and may change it. Each
// pointer parameter of an entry becomes two, a buffer and a `ulong` offset in bytes, since only a kernel can
// offset a `cl_mem`. Both may throw `beyond_device`.
#pragma once

#include "common/gpu_spec.hpp"
#include "compiler/optimizer.hpp"

#include <llvm/IR/Module.h>

namespace ferry::compiler {

/// OpenCL C 1.2 source.
std::string emit_opencl_c(llvm::Module& module, optimizer& passes, const detail::gpu_spec& spec);

/// A SPIR-V 1.0 binary.
std::string emit_spirv(llvm::Module& module, optimizer& passes, const detail::gpu_spec& spec);

} // namespace ferry::compiler
