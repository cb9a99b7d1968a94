#pragma once

#include "compiler/kernel.hpp"

namespace ferry::compiler {

/// `i1 (i32 kind, i32 site, i64 z, i64 y, i64 x)`; see `library/gpu_driver.cpp`.
inline constexpr const char* lone_writer_hook = "ferry_writes_alone";

/// Marks what the CPU's lanes can do and a GPU cannot, so that it becomes an exit: `long double`, the CPU's
/// own instructions, and calls into libraries. Lets the device decide whether a store is a race.
void mark_host_only(kernel& k);

} // namespace ferry::compiler
