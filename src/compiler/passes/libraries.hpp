#pragma once

#include <string_view>

namespace ferry::compiler {

/// The compiler's own C++, built to bitcode from `library/`.
enum class library { maths, cpu_driver, gpu_driver };

std::string_view bitcode_of(library which);

} // namespace ferry::compiler
