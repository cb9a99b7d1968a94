// The IR that the one GPU lowering hands to a target.
//
// Its entries are the functions with external linkage. Each returns void, takes global or constant pointers
// and then i64 words, and has `group_size_attribute`. Any other function is internal, takes and returns
// numbers only, touches no memory but its own variables, and does not recurse.
//
// Every pointer has one address space for good: there are no casts between spaces, no pointers in memory, and
// no conversions between pointers and integers. The only global variables are byte arrays in shared memory.
// All threads of a group reach each barrier, and all lanes each shuffle. Atomics are at device scope.
#pragma once

#include "compiler/kernel.hpp"

#include <llvm/IR/Constants.h>

#include <stdexcept>
#include <string>

namespace ferry::compiler {

/// Private memory is in the data layout's space for allocas.
inline constexpr unsigned global_space = 1, shared_space = 3, constant_space = 4;

/// On an entry: the number of threads in each of its groups, or 0 for any number.
inline constexpr const char* group_size_attribute = "ferry-group-size";

/// The calls that each target replaces.
namespace primitive {
inline constexpr const char* thread = "ferry_gpu_thread";   ///< `i32 ()`: the position within the group
inline constexpr const char* group = "ferry_gpu_group";     ///< `i32 ()`: the group's position in the grid
inline constexpr const char* barrier = "ferry_gpu_barrier"; ///< `void ()`: orders shared and global memory

/// `i32 (i32 value, i32 distance)`: the value of the lane that is `distance` higher, or anything if there is
/// none. Only where the target has more than one lane.
inline constexpr const char* shuffle_down = "ferry_gpu_shuffle_down";
inline constexpr const char* shuffle = "ferry_gpu_shuffle"; ///< `i32 (i32 value, i32 lane)`, likewise
inline constexpr const char* ballot = "ferry_gpu_ballot";   ///< `i64 (i1 vote)`, likewise
inline constexpr const char* warp_barrier =
    "ferry_gpu_warp_barrier"; ///< `void ()`, likewise; it orders memory
} // namespace primitive

inline GlobalVariable* add_shared_array(Module& module, std::uint64_t bytes) {
  Type* type = ArrayType::get(Type::getInt8Ty(module.getContext()), bytes);
  auto* memory = new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, UndefValue::get(type),
                                    "shared", nullptr, GlobalValue::NotThreadLocal, shared_space);
  memory->setAlignment(Align(detail::gpu_alignment));
  return memory;
}

/// Valid code that the device cannot run, so that the launch moves to the CPU. The text is a cause, such as
/// "double precision, which the device lacks".
struct beyond_device : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace ferry::compiler
