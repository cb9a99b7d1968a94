#include "compiler/passes/numbers.hpp"

#include "compiler/ir_tools.hpp"
#include "compiler/passes/link.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cmath>

namespace ferry::compiler {
namespace {

/// The functions that are exact, and have an instruction on most CPUs.
Intrinsic::ID exact_intrinsic(StringRef name) {
  return StringSwitch<Intrinsic::ID>(name)
      .Case("sqrt", Intrinsic::sqrt)
      .Case("fabs", Intrinsic::fabs)
      .Case("floor", Intrinsic::floor)
      .Case("ceil", Intrinsic::ceil)
      .Case("trunc", Intrinsic::trunc)
      .Case("round", Intrinsic::round)
      .Cases({"rint", "nearbyint"}, Intrinsic::roundeven)
      .Case("copysign", Intrinsic::copysign)
      .Case("fma", Intrinsic::fma)
      .Case("fmin", Intrinsic::minnum)
      .Case("fmax", Intrinsic::maxnum)
      .Default(Intrinsic::not_intrinsic);
}

bool rounds_to_integer(StringRef name) {
  return is_contained({"lround", "llround", "lrint", "llrint"}, name);
}

bool use_exact_intrinsic(CallInst& call, StringRef name, ArrayRef<Value*> arguments) {
  const bool rounds = rounds_to_integer(name);
  const Intrinsic::ID exact = exact_intrinsic(rounds ? name.ltrim('l') : name);
  if (!exact) return false;
  IRBuilder<> build(&call);
  Value* value = build.CreateIntrinsic(exact, arguments[0]->getType(), arguments);
  replace_and_erase(call, rounds ? build.CreateFPToSI(value, call.getType()) : value);
  return true;
}

/// A real number, or a complex one, which an ABI passes as a vector or an array.
bool is_number(const Value* value) {
  const Type* type = value->getType();
  return (type->isArrayTy() ? type->getArrayElementType() : type)->isFPOrFPVectorTy();
}

/// These stay libm's. They do nothing but compute a value, and set `errno`, which kernels do not.
bool is_bessel_function(StringRef name) { return is_contained({"j0", "j1", "jn", "y0", "y1", "yn"}, name); }

using long_function = long double (*)(long double);

/// This process's own copy of the callee, if it is one that may be computed now.
long_function as_long_double_function(const Function& callee) {
  static constexpr std::pair<StringRef, long_function> known[] = {
      {"logl", logl},   {"log2l", log2l}, {"log10l", log10l}, {"expl", expl},
      {"exp2l", exp2l}, {"sqrtl", sqrtl}, {"sinl", sinl},     {"cosl", cosl},
      {"tanl", tanl},   {"asinl", asinl}, {"acosl", acosl},   {"atanl", atanl}};
  for (const auto& [name, function] : known)
    if (name == host_name(callee)) return function;
  return nullptr;
}

void mark_per_lane(Function& function) {
  function.addFnAttr(per_lane_attribute);
  function.setDoesNotAccessMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
}

/// Whether `name` is libm's, not that of a user's function in another file.
bool is_libm(const kernel& k, const Function& callee) {
  const std::optional<unsigned> slot = host_slot(callee);
  return slot && !k.request.view->find_export(k.result.symbols[*slot]).module;
}

class maths_replacer {
public:
  explicit maths_replacer(kernel& k) : k_(k) {}

  void replace(Instruction& instruction) {
    if (instruction.getOpcode() == Instruction::FRem) {
      use_routine(instruction, "fmod" + suffix(instruction),
                  {instruction.getOperand(0), instruction.getOperand(1)});
    } else if (auto* call = dyn_cast<CallInst>(&instruction); call && call->getCalledFunction()) {
      const SmallVector<Value*> arguments(call->args());
      Function& callee = *call->getCalledFunction();
      if (callee.isIntrinsic())
        replace_intrinsic(*call, callee.getName().split('.').second.split('.').first, arguments);
      else if (is_libm(k_, callee))
        replace_libm(*call, callee, arguments);
    }
  }

  void link() {
    if (!linked_) return;
    link_needed(k_, std::move(library_));
    for (CallBase* query : calls_of(*k_.module, "ferry_has_fma"))
      replace_and_erase(*query, ConstantInt::getBool(k_.context, k_.has_fma()));
    for (CallBase* query : calls_of(*k_.module, "ferry_has_ldexp"))
      replace_and_erase(
          *query, ConstantInt::getBool(k_.context, !k_.request.gpu && k_.target.set == cpu_target::avx512));
    // What the routines leave out of line are their rare paths.
    for (Function& function : *k_.module)
      if (function.hasFnAttribute("no-builtins") && function.hasFnAttribute(Attribute::NoInline)) {
        mark_per_lane(function);
        function.addFnAttr(Attribute::Cold);
      }
  }

private:
  static StringRef suffix(const Value& value) { return value.getType()->isFloatTy() ? "f" : ""; }

  void replace_intrinsic(CallInst& call, StringRef base, ArrayRef<Value*> arguments) {
    if (arguments.empty() || !arguments[0]->getType()->isFloatingPointTy()) return;
    const std::string name = (base + suffix(*arguments[0])).str();
    if (call.getType()->isStructTy())
      use_routine_with_outputs(call, name, arguments[0]);
    else if (rounds_to_integer(base))
      use_exact_intrinsic(call, base, arguments);
    else
      use_routine(call, name, arguments);
  }

  void replace_libm(CallInst& call, Function& callee, ArrayRef<Value*> arguments) {
    const StringRef name = host_name(callee);
    const bool single = any_of(arguments, [](Value* value) { return value->getType()->isFloatTy(); });
    const StringRef base = single && name.ends_with("f") ? name.drop_back() : name;
    if (!use_exact_intrinsic(call, base, arguments) && !use_routine(call, name, arguments) &&
        (is_bessel_function(base) || as_long_double_function(callee)))
      mark_per_lane(callee);
  }

  /// Declares the library's routine of that name, if it has one of that type.
  FunctionCallee find_routine(const Twine& name, Type* result, ArrayRef<Value*> arguments) {
    // The CPU calls the C library's own.
    if (none_of(arguments, is_number) &&
        !(k_.request.gpu && is_contained({"memcmp", "bcmp", "memchr", "strlen"}, name.str())))
      return {};
    if (!library_) library_ = open_library(k_, library::maths);
    const Function* routine = library_->getFunction(("ferry_" + name).str());
    const auto types = to_vector(map_range(arguments, [](Value* value) { return value->getType(); }));
    if (!routine || routine->getFunctionType() != FunctionType::get(result, types, false)) return {};
    linked_ = true;
    return k_.module->getOrInsertFunction(routine->getName(), routine->getFunctionType());
  }

  bool use_routine(Instruction& old, const Twine& name, ArrayRef<Value*> arguments) {
    FunctionCallee routine = find_routine(name, old.getType(), arguments);
    if (!routine) return false;
    replace_and_erase(old, IRBuilder<>(&old).CreateCall(routine, arguments));
    return true;
  }

  /// `llvm.frexp`, `llvm.modf` and `llvm.sincos` return a pair, where C stores through pointers.
  void use_routine_with_outputs(CallInst& old, StringRef name, Value* argument) {
    auto* pair = cast<StructType>(old.getType());
    const bool stores_both = old.getIntrinsicID() == Intrinsic::sincos;
    IRBuilder<> build(&*old.getFunction()->getEntryBlock().begin());
    SmallVector<Value*> arguments{argument};
    for (Type* field : pair->elements().drop_front(stores_both ? 0 : 1))
      arguments.push_back(build.CreateAlloca(field));
    FunctionCallee routine =
        find_routine(name, stores_both ? build.getVoidTy() : argument->getType(), arguments);
    if (!routine) return;
    build.SetInsertPoint(&old);
    Value* first = build.CreateCall(routine, arguments);
    if (stores_both) first = build.CreateLoad(pair->getElementType(0), arguments[1]);
    Value* second = build.CreateLoad(pair->getElementType(1), arguments.back());
    replace_and_erase(
        old, build.CreateInsertValue(build.CreateInsertValue(PoisonValue::get(pair), first, 0), second, 1));
  }

  kernel& k_;
  std::unique_ptr<Module> library_;
  bool linked_ = false;
};

/// Replaces the integer code by which `ferry::half` converts from and to `float`. The results are the same.
void use_half_instructions(Function& function) {
  StringRef name = function.getName();
  if (function.isDeclaration() || !name.consume_front("_ZN5ferry6detail7float16ILi10EE")) return;
  const bool widens = name.starts_with("7widened");
  if (!widens && !name.starts_with("7roundedI")) return;
  if (!widens && !function.getArg(0)->getType()->isFloatTy()) return;
  IRBuilder<> build(function.getContext());
  for (CallBase* call : calls_of(*function.getParent(), function.getName())) {
    build.SetInsertPoint(call);
    Value* given = call->getArgOperand(0);
    call->replaceAllUsesWith(
        widens ? build.CreateFPExt(build.CreateBitCast(given, build.getHalfTy()), call->getType())
               : build.CreateBitCast(build.CreateFPTrunc(given, build.getHalfTy()), call->getType()));
    erase_call(*call);
  }
}

/// LLVM folds `llvm.fmuladd` fused and may compile it either way.
void settle_contraction(kernel& k, IntrinsicInst& call) {
  IRBuilder<> build(&call);
  build.setFastMathFlags(call.getFastMathFlags());
  Value *a = call.getArgOperand(0), *b = call.getArgOperand(1), *c = call.getArgOperand(2);
  Type* scalar = call.getType()->getScalarType();
  const bool fused = k.has_fma() && (scalar->isFloatTy() || scalar->isDoubleTy());
  replace_and_erase(call, fused ? build.CreateFMA(a, b, c) : build.CreateFAdd(build.CreateFMul(a, b), c));
}

} // namespace

bool fold_long_double_calls(kernel& k, Function& item) {
  bool any = false;
  for (CallInst* call : all_of_type<CallInst>(item)) {
    const Function* callee = call->getCalledFunction();
    if (!callee || !callee->hasFnAttribute(per_lane_attribute) || !as_long_double_function(*callee)) continue;
    const auto* operand = dyn_cast<ConstantFP>(call->getArgOperand(0));
    if (!operand) continue;
    const unsigned bits = operand->getType()->getPrimitiveSizeInBits();
    long double number = 0;
    std::memcpy(&number, operand->getValue().bitcastToAPInt().getRawData(), bits / 8);
    number = as_long_double_function(*callee)(number);
    std::uint64_t words[2]{};
    std::memcpy(words, &number, bits / 8);
    replace_and_erase(
        *call, ConstantFP::get(k.context, APFloat(operand->getValue().getSemantics(), APInt(bits, words))));
    any = true;
  }
  return any;
}

void settle_numbers(kernel& k) {
  // No flag that would turn a NaN or an infinity into undefined behaviour.
  FastMathFlags flags;
  if (k.request.facts.fast_math) {
    flags.setFast();
    flags.setNoNaNs(false);
    flags.setNoInfs(false);
  }
  maths_replacer maths(k);
  for (Function& function : *k.module)
    for (Instruction* instruction : all_of_type(function)) {
      if (isa<FPMathOperator>(instruction)) instruction->copyFastMathFlags(flags);
      maths.replace(*instruction);
    }
  maths.link();
  if (!k.request.gpu && k.target.set != cpu_target::sse) for_each(*k.module, use_half_instructions);
  for (Function& function : *k.module)
    for (IntrinsicInst* call : all_of_type<IntrinsicInst>(function))
      if (call->getIntrinsicID() == Intrinsic::fmuladd) settle_contraction(k, *call);
}

} // namespace ferry::compiler
