#pragma once

#include <cstdint>
#include <vector>

namespace support {

/// Returns `value`. It is built without the plugin, so a kernel that calls it exits.
std::int64_t library_call(std::int64_t value);

/// The same, through memory: adds `step` to `*value`.
void library_add(int* value, int step);

extern std::vector<int> library_table;

} // namespace support
