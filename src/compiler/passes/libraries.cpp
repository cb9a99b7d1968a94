#include "compiler/passes/libraries.hpp"

namespace ferry::compiler {
namespace {

alignas(4) constexpr unsigned char maths_bitcode[] = {
#include "maths.inc"
};
alignas(4) constexpr unsigned char cpu_driver_bitcode[] = {
#include "cpu_driver.inc"
};

} // namespace

std::string_view bitcode_of(library which) {
  if (which == library::maths) return {reinterpret_cast<const char*>(maths_bitcode), sizeof maths_bitcode};
  return {reinterpret_cast<const char*>(cpu_driver_bitcode), sizeof cpu_driver_bitcode};
}

} // namespace ferry::compiler
