// LLVM's code generators, for any target.
#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

std::unique_ptr<TargetMachine> make_machine(const Triple& triple, StringRef processor, StringRef features);

/// Compiles `k.module`.
std::string generate_code(kernel& k, TargetMachine& machine, CodeGenFileType type);

} // namespace ferry::compiler
