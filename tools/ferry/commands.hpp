// The commands of the `ferry` tool. They print to stdout, and throw their errors.
#pragma once

#include <string>
#include <vector>

namespace ferry::tool {

void list_devices();

/// Writes a file for each kernel of `program` into `folder`.
void emit(const std::string& program, const std::string& target, const std::string& folder);

/// Says, for each kernel and line, what the compiler makes of it.
void explain(const std::string& program, const std::string& target);

/// Embeds finished code in `program`, or in a copy of it if `output` is not empty.
void precompile(const std::string& program, const std::vector<std::string>& targets,
                const std::string& output);

void show_cache();
void clear_cache();

} // namespace ferry::tool
