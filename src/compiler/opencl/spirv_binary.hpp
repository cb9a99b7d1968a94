#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/opencl/spirv_codes.hpp"

#include <array>
#include <map>
#include <set>

namespace ferry::compiler::opencl::spirv {

using id = word;
using words = SmallVector<word, 8>;

/// In the order that SPIR-V prescribes.
enum class section {
  capabilities,
  environment,
  entries,
  modes,
  source,
  decorations,
  definitions,
  code,
  count
};

/// `before`, a string, and `after`.
words with_text(words before, StringRef text, ArrayRef<word> after = {});

word storage_of(const Type* pointer);

/// A module under construction. Types and constants are defined at their first use.
class binary {
public:
  id fresh() { return bound_++; }
  void add(section where, op code, ArrayRef<word> operands);
  void require(word capability);

  /// Pointers are to bytes.
  id type(const Type* type);
  id pointer_type(word storage, id pointee) { return define(op::type_pointer, 0, {storage, pointee}); }

  id constant(const Constant& value);
  id number(word value) { return define(op::constant, define(op::type_int, 0, {32, 0}), {value}); }

  std::string bytes() const;

private:
  /// `type` is 0 for the definition of a type.
  id define(op code, id type, ArrayRef<word> operands);

  id bound_ = 1;
  std::array<std::vector<word>, std::size_t(section::count)> sections_;
  std::set<word> capabilities_;
  std::map<words, id> defined_;
};

} // namespace ferry::compiler::opencl::spirv
