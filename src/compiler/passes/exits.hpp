#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// Whether only scalar host code can run the instruction: exception handling, or a call that may have
/// effects.
bool needs_host(const Instruction& instruction);

/// Makes an instruction need the host, for a cause such as "long double".
void mark_as_exit(Instruction& instruction, StringRef cause);

/// "a call to std::printf"
std::string describe_call(const CallBase& call);

/// Makes the item suspend at the start of each region that leads to host code, so that what is left holds no
/// exception handling and no unknown call. The continuation is `ferry_resume_exit`.
/// A GPU's item suspends only where it must fail, and gives up at any other exit.
/// Sets `result.on_host` instead if every item would exit at once, or if items may wait for each other.
void split_at_exits(kernel& k);

/// Notes the lines at which a version of the item still tests an index or a divisor.
void note_checks(kernel& k, const Function& version);

} // namespace ferry::compiler
