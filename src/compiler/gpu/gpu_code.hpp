#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// The one lowering for all GPUs: compiles the item, whose exits are split off and whose captures are bound,
/// into `result.code` and `result.gpu`. Sets `result.on_host` instead if the device cannot run it.
void emit_gpu_code(kernel& k);

} // namespace ferry::compiler
