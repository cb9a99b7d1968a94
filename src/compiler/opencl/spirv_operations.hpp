#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/opencl/spirv_codes.hpp"

namespace ferry::compiler::opencl::spirv {

/// The operation that takes the same operands as a legalized instruction. Throws if there is none.
op operation_for(const Instruction& instruction);

op operation_for(AtomicRMWInst::BinOp update);

} // namespace ferry::compiler::opencl::spirv
