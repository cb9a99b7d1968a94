#include "compiler/passes/numbers.hpp"

#include "compiler/ir_tools.hpp"
#include "compiler/passes/link.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Transforms/Utils/Local.h>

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

/// libm functions that do nothing but compute a value, and set `errno`, which kernels do not.
bool is_pure_in_libm(StringRef name) {
  static constexpr StringRef names[] = {"tgamma", "lgamma", "remainder", "logb", "ilogb", "j0",  "j1",  "jn",
                                        "y0",     "y1",     "yn",        "sin",  "cos",   "tan", "fmod"};
  return is_contained(names, name);
}

bool is_long_double_function(const Function& callee) {
  static constexpr StringRef names[] = {"logl", "log2l", "log10l", "expl",  "exp2l", "sqrtl",
                                        "sinl", "cosl",  "tanl",   "asinl", "acosl", "atanl"};
  return is_contained(names, host_name(callee));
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
  return slot && !k.request.find_export(k.result.symbols[*slot]).module;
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
      if (callee.isIntrinsic() && call->getType()->isFloatingPointTy())
        use_routine(*call, callee.getName().split('.').second.split('.').first + suffix(*call), arguments);
      else if (is_libm(k_, callee))
        replace_libm(*call, callee, arguments);
    }
  }

  void link() {
    if (!linked_) return;
    link_needed(k_, std::move(library_));
    for (CallBase* query : calls_of(*k_.module, "ferry_has_fma"))
      replace_and_erase(*query, ConstantInt::getBool(k_.context, k_.target.has_fma));
    // What the routines leave out of line are their rare paths.
    for (Function& function : *k_.module)
      if (function.hasFnAttribute("no-builtins") &&
          (function.isDeclaration() || function.hasFnAttribute(Attribute::NoInline))) {
        mark_per_lane(function);
        function.addFnAttr(Attribute::Cold);
      }
  }

private:
  static StringRef suffix(const Value& value) { return value.getType()->isFloatTy() ? "f" : ""; }

  void replace_libm(CallInst& call, Function& callee, ArrayRef<Value*> arguments) {
    const StringRef name = host_name(callee);
    const bool single = any_of(arguments, [](Value* value) { return value->getType()->isFloatTy(); });
    const StringRef base = single && name.ends_with("f") ? name.drop_back() : name;
    IRBuilder<> build(&call);
    const bool rounds = is_contained({"lround", "llround", "lrint", "llrint"}, base);
    if (const Intrinsic::ID exact = exact_intrinsic(rounds ? base.ltrim('l') : base)) {
      Value* value = build.CreateIntrinsic(exact, arguments[0]->getType(), arguments);
      replace_and_erase(call, rounds ? build.CreateFPToSI(value, call.getType()) : value);
    } else if (!use_routine(call, base == "scalbn" ? "ldexp" + suffix(call) : Twine(name), arguments) &&
               (is_pure_in_libm(base) || is_long_double_function(callee))) {
      mark_per_lane(callee);
    }
  }

  bool use_routine(Instruction& old, const Twine& name, ArrayRef<Value*> arguments) {
    const auto is_number = [](const Value* value) { return value->getType()->isFPOrFPVectorTy(); };
    if (none_of(arguments, is_number)) return false;
    if (!library_) library_ = open_library(k_, library::maths);
    const Function* routine = library_->getFunction(("ferry_" + name).str());
    const auto types = to_vector(map_range(arguments, [](Value* value) { return value->getType(); }));
    if (!routine || routine->getFunctionType() != FunctionType::get(old.getType(), types, false))
      return false;
    IRBuilder<> build(&old);
    CallInst* call = build.CreateCall(
        k_.module->getOrInsertFunction(routine->getName(), routine->getFunctionType()), arguments);
    replace_and_erase(old, call);
    return linked_ = true;
  }

  kernel& k_;
  std::unique_ptr<Module> library_;
  bool linked_ = false;
};

/// LLVM folds `llvm.fmuladd` fused and may compile it either way.
void settle_contraction(kernel& k, IntrinsicInst& call) {
  IRBuilder<> build(&call);
  build.setFastMathFlags(call.getFastMathFlags());
  Value *a = call.getArgOperand(0), *b = call.getArgOperand(1), *c = call.getArgOperand(2);
  Type* scalar = call.getType()->getScalarType();
  const bool fused = k.target.has_fma && (scalar->isFloatTy() || scalar->isDoubleTy());
  replace_and_erase(call, fused ? build.CreateFMA(a, b, c) : build.CreateFAdd(build.CreateFMul(a, b), c));
}

} // namespace

bool fold_long_double_calls(kernel& k, Function& item) {
  bool any = false;
  for (CallInst* call : all_of_type<CallInst>(item)) {
    const Function* callee = call->getCalledFunction();
    if (!callee || !callee->hasFnAttribute(per_lane_attribute) || !is_long_double_function(*callee)) continue;
    const auto* operand = dyn_cast<ConstantFP>(call->getArgOperand(0));
    if (!operand) continue;
    const unsigned bits = operand->getType()->getPrimitiveSizeInBits();
    long double number = 0;
    std::memcpy(&number, operand->getValue().bitcastToAPInt().getRawData(), bits / 8);
    number = reinterpret_cast<long double (*)(long double)>(
        const_cast<void*>(k.result.symbols[host_slot(*callee).value_or(0)]))(number);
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
  for (Function& function : *k.module)
    for (IntrinsicInst* call : all_of_type<IntrinsicInst>(function))
      if (call->getIntrinsicID() == Intrinsic::fmuladd) settle_contraction(k, *call);
}

} // namespace ferry::compiler
