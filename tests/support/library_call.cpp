#include "support/library_call.hpp"

namespace support {

std::int64_t library_call(std::int64_t value) { return value; }

void library_add(int* value, int step) { *value += step; }

std::vector<int> library_table;

} // namespace support
