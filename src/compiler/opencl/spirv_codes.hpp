// The numbers of SPIR-V 1.0 that Ferry uses, under the specification's names.
#pragma once

#include <cstdint>

namespace ferry::compiler::opencl::spirv {

using word = std::uint32_t;

inline constexpr word magic_number = 0x07230203, version = 0x10000;

// clang-format off
enum class op : word {
  source = 3, ext_inst_import = 11, ext_inst = 12, memory_model = 14, entry_point = 15, execution_mode = 16,
  capability = 17, decorate = 71,

  type_void = 19, type_bool = 20, type_int = 21, type_float = 22, type_vector = 23, type_array = 28,
  type_pointer = 32, type_function = 33,
  constant_true = 41, constant_false = 42, constant = 43, constant_composite = 44, constant_null = 46,

  function = 54, function_parameter = 55, function_end = 56, function_call = 57,
  phi = 245, label = 248, branch = 249, branch_conditional = 250, return_void = 253, return_value = 254,

  variable = 59, load = 61, store = 62, ptr_access_chain = 67, in_bounds_ptr_access_chain = 70,
  composite_extract = 81, composite_insert = 82, copy_object = 83, select = 169,

  convert_f_to_u = 109, convert_f_to_s = 110, convert_s_to_f = 111, convert_u_to_f = 112, u_convert = 113,
  s_convert = 114, f_convert = 115, convert_ptr_to_u = 117, convert_u_to_ptr = 120, bitcast = 124,

  f_negate = 127, i_add = 128, f_add = 129, i_sub = 130, f_sub = 131, i_mul = 132, f_mul = 133, u_div = 134,
  s_div = 135, f_div = 136, u_mod = 137, s_rem = 138,
  shift_right_logical = 194, shift_right_arithmetic = 195, shift_left_logical = 196,
  bitwise_or = 197, bitwise_xor = 198, bitwise_and = 199,
  logical_not_equal = 165, logical_or = 166, logical_and = 167,

  i_equal = 170, i_not_equal = 171, u_greater_than = 172, s_greater_than = 173, u_greater_than_equal = 174,
  s_greater_than_equal = 175, u_less_than = 176, s_less_than = 177, u_less_than_equal = 178,
  s_less_than_equal = 179,
  ordered = 162, unordered = 163, f_ord_equal = 180, f_unord_equal = 181, f_ord_not_equal = 182,
  f_unord_not_equal = 183, f_ord_less_than = 184, f_unord_less_than = 185, f_ord_greater_than = 186,
  f_unord_greater_than = 187, f_ord_less_than_equal = 188, f_unord_less_than_equal = 189,
  f_ord_greater_than_equal = 190, f_unord_greater_than_equal = 191,

  control_barrier = 224, memory_barrier = 225, atomic_load = 227, atomic_exchange = 229,
  atomic_compare_exchange = 230, atomic_i_add = 234, atomic_i_sub = 235, atomic_s_min = 236, atomic_u_min = 237,
  atomic_s_max = 238, atomic_u_max = 239, atomic_and = 240, atomic_or = 241, atomic_xor = 242,
};

namespace addressing_model { inline constexpr word physical64 = 2; }
namespace built_in { inline constexpr word workgroup_id = 26, local_invocation_id = 27; }
namespace capability {
inline constexpr word addresses = 4, linkage = 5, kernel = 6, vector16 = 7, float64 = 10, int64 = 11,
                      int64_atomics = 12, int16 = 22, int8 = 39;
}
namespace decoration {
inline constexpr word built_in = 11, constant = 22, func_param_attr = 38, linkage_attributes = 41, alignment = 44;
}
namespace execution_mode { inline constexpr word local_size = 17, contraction_off = 31; }
namespace execution_model { inline constexpr word kernel = 6; }
namespace function_parameter_attribute { inline constexpr word no_alias = 4; }
namespace linkage_type { inline constexpr word import = 1; }
namespace memory_access { inline constexpr word is_volatile = 1, aligned = 2; }
namespace memory_model { inline constexpr word opencl = 2; }
namespace memory_semantics {
inline constexpr word none = 0, sequentially_consistent = 0x10, workgroup_memory = 0x100,
                      cross_workgroup_memory = 0x200;
}
namespace scope { inline constexpr word device = 1, workgroup = 2; }
namespace source_language { inline constexpr word opencl_c = 3; }
namespace storage_class { inline constexpr word uniform_constant = 0, input = 1, workgroup = 4, cross_workgroup = 5, function = 7; }
// clang-format on

} // namespace ferry::compiler::opencl::spirv
