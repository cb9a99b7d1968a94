#pragma once

#include "compiler/opencl/legalize.hpp"

#include <map>

namespace ferry::compiler::opencl {

/// Integers are unsigned, and pointers are to bytes.
std::string c_type(const Type* type);

/// Spells the values and operations of a legalized module in OpenCL C.
class c_expressions {
public:
  /// A literal, or a name that is made up at the first call.
  std::string operator()(const Value* value);

  /// For any instruction but a phi, a variable, a terminator and `insertelement`.
  std::string compute(const Instruction& instruction);

  /// The types and functions that the expressions so far rely on.
  std::string definitions() const;

private:
  std::string literal(const Constant& constant);
  std::string as_signed(const Value* value);
  std::string arithmetic(const Instruction& operation);
  std::string comparison(const CmpInst& test);
  std::string conversion(const CastInst& cast);
  std::string place(const Instruction& access);
  std::string atomic(const LoadInst& load);
  std::string atomic(const AtomicRMWInst& update);
  std::string call(const CallInst& call);
  std::string call(const builtin& function, const Instruction& instruction);

  DenseMap<const Value*, unsigned> numbers_;
  std::map<std::string, std::string> definitions_;
};

} // namespace ferry::compiler::opencl
