#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace ferry::compiler {

/// Links an object file into a shared object, in memory. Linking to libferry gives it the runtime, and
/// through that libm and the C++ library. Calls must not overlap.
std::string link_shared_object(llvm::StringRef object, const char* runtime_path);

/// The same for an AMD GPU, with no symbol left undefined.
std::string link_code_object(llvm::StringRef object);

} // namespace ferry::compiler
