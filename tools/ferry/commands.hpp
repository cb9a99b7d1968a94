// The commands of the `ferry` tool. They print to stdout, and throw their errors.
#pragma once

#include <string>

namespace ferry::tool {

void list_devices();

/// Writes a file for each kernel of `program` into `folder`.
void emit(const std::string& program, const std::string& target, const std::string& folder);

} // namespace ferry::tool
