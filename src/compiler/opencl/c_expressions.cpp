#include "compiler/opencl/c_expressions.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace ferry::compiler::opencl {
namespace {

constexpr const char* all_memory = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";

std::string space_of(const Type* pointer) {
  switch (pointer->getPointerAddressSpace()) {
  case global_space: return "global";
  case shared_space: return "local";
  case constant_space: return "constant";
  default: return "private";
  }
}

std::string signed_type(const Type* integer) { return c_type(integer).substr(1); }

std::string real_literal(const ConstantFP& constant) {
  const APFloat& value = constant.getValue();
  const bool is_float = constant.getType()->isFloatTy();
  if (!value.isFinite())
    return formatv(is_float ? "as_float({0:x}u)" : "as_double({0:x}ul)",
                   value.bitcastToAPInt().getZExtValue());
  char digits[64];
  value.convertToHexString(digits, 0, false, APFloat::rmNearestTiesToEven);
  return formatv(value.isNegative() ? "({0}{1})" : "{0}{1}", StringRef(digits), is_float ? "f" : "");
}

const char* operator_for(unsigned opcode) {
  switch (opcode) {
  case Instruction::Add:
  case Instruction::FAdd: return "+";
  case Instruction::Sub:
  case Instruction::FSub: return "-";
  case Instruction::Mul:
  case Instruction::FMul: return "*";
  case Instruction::UDiv:
  case Instruction::SDiv:
  case Instruction::FDiv: return "/";
  case Instruction::URem:
  case Instruction::SRem: return "%";
  case Instruction::Shl: return "<<";
  case Instruction::LShr:
  case Instruction::AShr: return ">>";
  case Instruction::And: return "&";
  case Instruction::Or: return "|";
  default: return "^";
  }
}

/// For the predicates that C has.
const char* operator_for(CmpInst::Predicate predicate) {
  return StringSwitch<const char*>(CmpInst::getPredicateName(predicate).take_back(2))
      .Case("eq", "==")
      .Case("ne", "!=")
      .Case("lt", "<")
      .Case("le", "<=")
      .Case("gt", ">")
      .Default(">=");
}

/// A 64-bit atomic that a device need not have: {0} is its name, {1} the space, {2} the type, {3} the
/// operation and {4} the new value.
constexpr const char* extended_atomic = R"({2} {0}(volatile {1} {2}* p, {2} x) {{
#ifdef cl_khr_int64_extended_atomics
  return atom_{3}(p, x);
#else
  {2} old, seen = 0;
  do {{
    old = seen;
    seen = atom_cmpxchg(p, old, {4});
  } while (seen != old);
  return old;
#endif
}
)";

/// OpenCL 1.2 has no atomic load, and a write would be slow where all threads poll. The back end defines the
/// macro for a driver that looks for races. {0} is the name, {1} the space, {2} the type and {3} a prefix.
constexpr const char* atomic_load = R"({2} {0}(volatile {1} {2}* p) {{
#ifdef FERRY_FINDS_RACES
  return {3}add(p, 0);
#else
  return *p;
#endif
}
)";

std::string atomic_prefix(const Type* type) { return type->isIntegerTy(64) ? "atom_" : "atomic_"; }

} // namespace

std::string c_type(const Type* type) {
  if (const auto* vector = dyn_cast<FixedVectorType>(type))
    return c_type(vector->getElementType()) + std::to_string(vector->getNumElements());
  if (type->isVoidTy()) return "void";
  if (type->isPointerTy()) return space_of(type) + " uchar*";
  if (type->isFloatingPointTy()) return type->isFloatTy() ? "float" : "double";
  switch (type->getIntegerBitWidth()) {
  case 1: return "bool";
  case 8: return "uchar";
  case 16: return "ushort";
  case 32: return "uint";
  default: return "ulong";
  }
}

std::string c_expressions::operator()(const Value* value) {
  if (isa<Constant>(value) && !isa<GlobalValue>(value)) return literal(*cast<Constant>(value));
  const char* prefix = isa<BasicBlock>(value) ? "b" : isa<Function>(value) ? "f" : "v";
  return prefix + std::to_string(numbers_.try_emplace(value, numbers_.size()).first->second);
}

std::string c_expressions::literal(const Constant& constant) {
  const Type* type = constant.getType();
  if (const auto* vector = dyn_cast<FixedVectorType>(type)) {
    SmallVector<std::string> elements;
    for (unsigned k = 0; k < vector->getNumElements(); ++k)
      elements.push_back(literal(*constant.getAggregateElement(k)));
    return formatv("(({0})({1}))", c_type(type), join(elements, ", "));
  }
  if (const auto* real = dyn_cast<ConstantFP>(&constant)) return real_literal(*real);
  if (const auto* integer = dyn_cast<ConstantInt>(&constant)) {
    const std::string digits = std::to_string(integer->getZExtValue());
    if (integer->getBitWidth() < 32) return formatv("({0}){1}", c_type(type), digits);
    return digits + (integer->getBitWidth() == 32 ? "u" : "ul");
  }
  return formatv("(({0})0)", c_type(type));
}

std::string c_expressions::as_signed(const Value* value) {
  if (value->getType()->isIntegerTy(1)) return "-(int)" + (*this)(value);
  return formatv("({0}){1}", signed_type(value->getType()), (*this)(value));
}

/// OpenCL defines shifts by any amount, and right shifts of negative numbers.
std::string c_expressions::arithmetic(const Instruction& operation) {
  const unsigned opcode = operation.getOpcode();
  const Value *a = operation.getOperand(0), *b = operation.getOperand(1);
  const bool cannot_overflow = isa<OverflowingBinaryOperator>(operation) && operation.hasNoSignedWrap();
  if (opcode == Instruction::Shl && cannot_overflow)
    if (const auto* amount = dyn_cast<ConstantInt>(b); amount && amount->getZExtValue() < 31)
      return formatv("{0} * {1}", as_signed(a), 1 << amount->getZExtValue());
  if (is_signed_division(opcode) || opcode == Instruction::AShr ||
      (cannot_overflow && opcode != Instruction::Shl))
    return formatv("{0} {1} {2}", as_signed(a), operator_for(opcode), as_signed(b));
  return formatv("{0} {1} {2}", (*this)(a), operator_for(opcode), (*this)(b));
}

std::string c_expressions::comparison(const CmpInst& test) {
  const auto side = [&](unsigned k) {
    return test.isSigned() ? as_signed(test.getOperand(k)) : (*this)(test.getOperand(k));
  };
  const std::string a = side(0), b = side(1);
  const CmpInst::Predicate predicate = test.getPredicate();
  const bool is_negated = CmpInst::isUnordered(predicate) && predicate != CmpInst::FCMP_UNE;
  std::string text;
  switch (const CmpInst::Predicate plain = is_negated ? test.getInversePredicate() : predicate) {
  case CmpInst::FCMP_ORD: text = formatv("({0} == {0}) & ({1} == {1})", a, b); break;
  case CmpInst::FCMP_ONE: text = formatv("({0} < {1}) | ({0} > {1})", a, b); break;
  default: text = formatv("{0} {1} {2}", a, operator_for(plain), b);
  }
  return is_negated ? "!(" + text + ")" : text;
}

std::string c_expressions::conversion(const CastInst& cast) {
  const Value* from = cast.getOperand(0);
  const std::string type = c_type(cast.getType()), value = (*this)(from);
  switch (cast.getOpcode()) {
  case Instruction::BitCast: return formatv("as_{0}({1})", type, value);
  case Instruction::SExt:
  case Instruction::SIToFP: return formatv("({0}){1}", type, as_signed(from));
  case Instruction::FPToSI: return formatv("({0}){1}", signed_type(cast.getType()), value);
  default: break;
  }
  if (cast.getType()->isIntegerTy(1)) return value + " & 1";
  // This lets the driver's compiler widen a signed counter.
  if (isa<ZExtInst>(cast) && cast.hasNonNeg() && isa<PHINode, OverflowingBinaryOperator>(from))
    return formatv("({0}){1}", type, as_signed(from));
  return formatv("({0}){1}", type, value);
}

/// A member of a packed union may have any alignment, and may share its bytes with any type.
std::string c_expressions::place(const Instruction& access) {
  Type* type = getLoadStoreType(&access);
  const auto alignment =
      std::min<std::uint64_t>(getLoadStoreAlignment(&access).value(), type->getPrimitiveSizeInBits() / 8);
  const std::string name = formatv("{0}_at{1}", c_type(type), alignment);
  definitions_[name] =
      formatv("typedef union __attribute__((packed, aligned({0}), may_alias)) {{ {1} v; } {2};\n", alignment,
              c_type(type), name);
  const Value* address = getLoadStorePointerOperand(&access);
  return formatv("(({0}{1} {2}*){3})->v", access.isVolatile() ? "volatile " : "",
                 space_of(address->getType()), name, (*this)(address));
}

std::string c_expressions::atomic(const LoadInst& load) {
  const std::string type = c_type(load.getType()), space = space_of(load.getPointerOperandType());
  const std::string name = formatv("load_{0}_{1}", space, type);
  definitions_[name] = formatv(atomic_load, name, space, type, atomic_prefix(load.getType()));
  return formatv("{0}((volatile {1} {2}*){3})", name, space, type, (*this)(load.getPointerOperand()));
}

std::string c_expressions::atomic(const AtomicRMWInst& update) {
  using rmw = AtomicRMWInst;
  const rmw::BinOp kind = update.getOperation();
  const std::string type =
      kind == rmw::Min || kind == rmw::Max ? signed_type(update.getType()) : c_type(update.getType());
  const std::string space = space_of(update.getPointerOperand()->getType());
  const std::string operation = rmw::getOperationName(kind).ltrim('u').str();
  std::string name = atomic_prefix(update.getType()) + operation;
  if (update.getType()->isIntegerTy(64) && !is_contained({rmw::Xchg, rmw::Add, rmw::Sub}, kind)) {
    name = formatv("{0}_{1}_{2}", operation, space, type);
    const std::string result = kind == rmw::And   ? "old & x"
                               : kind == rmw::Or  ? "old | x"
                               : kind == rmw::Xor ? "old ^ x"
                                                  : operation + "(old, x)";
    definitions_[name] = formatv(extended_atomic, name, space, type, operation, result);
  }
  return formatv("{0}((volatile {1} {2}*){3}, ({2}){4})", name, space, type,
                 (*this)(update.getPointerOperand()), (*this)(update.getValOperand()));
}

std::string c_expressions::call(const CallInst& call) {
  const Function* callee = call.getCalledFunction();
  if (callee->getName() == primitive::thread) return "(uint)get_local_id(0)";
  if (callee->getName() == primitive::group) return "(uint)get_group_id(0)";
  if (callee->getName() == primitive::barrier) return formatv("barrier({0})", all_memory);

  SmallVector<std::string> arguments;
  for (const Value* argument : call.args()) arguments.push_back((*this)(argument));
  return formatv("{0}({1})", (*this)(callee), join(arguments, ", "));
}

std::string c_expressions::call(const builtin& function, const Instruction& instruction) {
  SmallVector<std::string> arguments;
  for (const Value* argument : ArrayRef(instruction.op_begin(), function.arity)) {
    const bool is_exponent = argument->getType() != instruction.getType();
    arguments.push_back(is_exponent ? as_signed(argument) : (*this)(argument));
  }
  return formatv("{0}({1})", StringRef(function.name), join(arguments, ", "));
}

std::string c_expressions::compute(const Instruction& instruction) {
  if (const std::optional<builtin> function = builtin_for(instruction)) return call(*function, instruction);
  if (instruction.isBinaryOp()) return arithmetic(instruction);
  if (const auto* test = dyn_cast<CmpInst>(&instruction)) return comparison(*test);
  if (const auto* cast = dyn_cast<CastInst>(&instruction)) return conversion(*cast);
  const auto operand = [&](unsigned k) { return (*this)(instruction.getOperand(k)); };
  switch (instruction.getOpcode()) {
  case Instruction::FNeg: return '-' + operand(0);
  case Instruction::Select: return formatv("{0} ? {1} : {2}", operand(0), operand(1), operand(2));
  case Instruction::GetElementPtr:
    return formatv("{0} + {1}", operand(0), as_signed(instruction.getOperand(1)));
  case Instruction::Load:
    return instruction.isAtomic() ? atomic(cast<LoadInst>(instruction)) : place(instruction);
  case Instruction::Store: return formatv("{0} = {1}", place(instruction), operand(0));
  case Instruction::Call: return call(cast<CallInst>(instruction));
  case Instruction::Fence: return formatv("mem_fence({0})", all_memory);
  case Instruction::AtomicRMW: return atomic(cast<AtomicRMWInst>(instruction));
  case Instruction::AtomicCmpXchg: {
    const Type* type = result_type(instruction);
    return formatv("{0}cmpxchg((volatile {1} {2}*){3}, {4}, {5})", atomic_prefix(type),
                   space_of(instruction.getOperand(0)->getType()), c_type(type), operand(0), operand(1),
                   operand(2));
  }
  case Instruction::ExtractValue: return operand(0);
  case Instruction::ExtractElement:
    return formatv("{0}.s{1:x-}", operand(0), cast<ConstantInt>(instruction.getOperand(1))->getZExtValue());
  default: give_up(instruction);
  }
}

std::string c_expressions::definitions() const { return join(make_second_range(definitions_), ""); }

} // namespace ferry::compiler::opencl
