// A stage on its way through the compiler.
#pragma once

#include "common/compiler_interface.hpp"
#include "compiler/optimizer.hpp"
#include "compiler/targets/cpu_target.hpp"

#include <llvm/IR/Module.h>

namespace ferry::compiler {

using namespace llvm;
using detail::compile_request;
using detail::compile_result;

/// The parameters of the function that runs one item, and of each version made from it.
enum class parameter : unsigned {
  frames,
  slot, ///< the item's frame
  closure,
  in,     ///< in groups, the shared memory
  out,    ///< where the result of the item in slot 0 goes
  width,  ///< of the launch
  count,  ///< in a masked version, how many lanes hold an item; see also `wrap_reduction`
  anchor, ///< the x at which the interior was last computed
  z,
  y,
  x, ///< in groups, these three count within the group
  group_z,
  group_y,
  group_x,
  size_z, ///< of a group; see `group_extent`
  size_y,
  size_x,
  count_z, ///< of groups
  count_y,
  count_x,
  first_invariant, ///< from here on, one for each of `kernel::invariants`
};

inline Argument* argument(const Function& item, parameter which, unsigned axis = 0) {
  return item.getArg(static_cast<unsigned>(which) + axis);
}

/// A value that no item changes. It is loaded once, and passed to the item. `result.parameters` has its
/// place.
struct invariant {
  std::string global; ///< that holds it, or empty
  unsigned holder;    ///< otherwise, the parameter that points to what holds it
  std::int64_t offset;
  Type* type;
  Constant* sample; ///< its value at the launch that asked for this variant
  std::uint64_t sample_bits;
  int part_of;         ///< the capture whose handle it is a part of, or -1
  bool starts_capture; ///< it points to the start of that capture's memory
};

/// On a pointer parameter: every access through it lies less than `small_limit` bytes past it.
inline constexpr const char* small_attribute = "ferry-small";

/// On a pointer parameter: its memory is written and never read, and is too large for the cache.
inline constexpr const char* stream_attribute = "ferry-stream";

/// A captured pointer to a function whose IR is linked.
struct captured_function {
  std::uint32_t capture;
  unsigned slot;        ///< of its address, in `result.symbols`
  bool assumed = false; ///< some call was inlined for it, so the variant's guards have its value
};

struct kernel {
  kernel(const compile_request& asked, compile_result& answer);

  const compile_request& request;
  compile_result& result;
  cpu_target target;
  LLVMContext context;
  std::unique_ptr<Module> module;
  optimizer passes;
  Function* item = nullptr;
  Function* combine = nullptr; ///< the item of `facts.combine`
  std::vector<captured_function> captured_functions;
  std::vector<invariant> invariants;
  std::vector<Constant*> kept_samples; ///< likely values of the further parameters of a stretch

  /// On a GPU: items may wait for each other. One that stops may hold a lock, so then all give up.
  bool items_wait = false;

  bool has_fma() const { return request.gpu ? request.gpu->has_fma : target.has_fma; }

  /// A capture's memory at the launch that asked for this variant.
  detail::region region_of(std::uint32_t capture) const { return request.view->region_of(capture); }
  std::optional<std::uint64_t> read(const detail::field& place) const {
    return request.view->read(place, result.symbols.data());
  }

  /// "file:line" of the user's code that an instruction came from.
  std::string where(const Instruction& instruction) const;

  /// Adds a line to what FERRY_LOG=compile prints, unless it is there already.
  void note(const Twine& text, std::string place = {});

  /// Throws the errors that LLVM has reported, such as for inline assembly that it cannot read.
  void throw_if_diagnosed() const;

private:
  std::string diagnosed_;
};

/// The size of a group along z, y or x: a constant where that is known, or else the item's parameter.
Value* group_extent(const kernel& k, const Function& item, unsigned axis);

/// A parameter's value at the launch that asked for this variant, in its middle group. Null for an item's
/// own.
Constant* sample_of_parameter(const kernel& k, const Argument& passed);

/// A fault of Ferry's or LLVM's, not of the user's. It never leaves the compiler library.
struct internal_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace ferry::compiler
