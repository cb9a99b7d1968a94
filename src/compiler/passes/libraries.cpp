#include "compiler/passes/libraries.hpp"

namespace ferry::compiler {
namespace {

alignas(4) constexpr unsigned char maths_bitcode[] = {
#include "maths.inc"
};
alignas(4) constexpr unsigned char cpu_driver_bitcode[] = {
#include "cpu_driver.inc"
};
alignas(4) constexpr unsigned char gpu_driver_bitcode[] = {
#include "gpu_driver.inc"
};

template <std::size_t Size>
std::string_view as_text(const unsigned char (&bytes)[Size]) {
  return {reinterpret_cast<const char*>(bytes), Size};
}

} // namespace

std::string_view bitcode_of(library which) {
  if (which == library::maths) return as_text(maths_bitcode);
  return which == library::cpu_driver ? as_text(cpu_driver_bitcode) : as_text(gpu_driver_bitcode);
}

} // namespace ferry::compiler
