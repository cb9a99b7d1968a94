// Ferry's other shared libraries, which lie beside the runtime and are loaded on demand.
#pragma once

#include <string>

namespace ferry::detail {

/// The runtime's own file.
const char* runtime_path();

/// `symbol` of libferry-NAME.so. If it is null, `problem` says why.
void* load_entry(const std::string& name, const char* symbol, std::string& problem);

} // namespace ferry::detail
