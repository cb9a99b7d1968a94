#include "compiler/simd/assumptions.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>

namespace ferry::compiler {
namespace {

constexpr unsigned exact_bits = 272; ///< holds any sum of products that a polynomial can have
constexpr std::int64_t far = std::int64_t(1) << 62;
constexpr std::size_t max_conditions = 96;
constexpr std::int64_t long_group_row = 128;

} // namespace

assumptions::assumptions(kernel& k, Function& item, bool open) : k_(k), item_(item), open_(open) {
  Argument* x = argument(item, parameter::x);
  symbols_.push_back({symbol::x, x, ranges_.of(*x)});
  numbers_[x] = x_symbol;

  if (is_of_group()) {
    cover_group();
    return;
  }
  // Odd fractions, so that the points do not all fall on the rim of a flattened picture.
  constexpr double middle = 0.50773, low = 0.25319, high = 0.74891;
  const auto [depth, height, width] = k.request.extents;
  const auto at = [&](std::int64_t extent, double fraction) {
    return extent < 16 ? extent / 2 : static_cast<std::int64_t>(static_cast<double>(extent) * fraction);
  };
  for (const auto& [down, across] :
       {std::pair{middle, middle}, {low, low}, {high, high}, {low, high}, {high, low}})
    points_.push_back({at(depth, down), at(height, down), at(width, across)});
  inner_points_ = points_.size();
  points_.push_back({points_[0].z, points_[0].y, std::min<std::int64_t>(2, width - 1)});
  points_.push_back({points_[0].z, points_[0].y, std::max<std::int64_t>(0, width - 3)});
  points_.push_back({0, 0, points_[0].x});
  points_.push_back({depth - 1, height - 1, points_[0].x});
}

/// The rows of a group are like the turns of a loop. In a short row, what is assumed should hold from end to
/// end. A long one is sampled past its middle, which is where a tree has its idle items.
void assumptions::cover_group() {
  for (const unsigned axis : {0U, 1U}) {
    Value* size = group_extent(k_, item_, axis);
    const auto* fixed = dyn_cast<ConstantInt>(size);
    const polynomial last =
        (fixed ? polynomial(fixed->getSExtValue()) : polynomial::symbol(symbol_for(*size))) - 1;
    Argument* position = argument(item_, parameter::z, axis);
    numbers_[position] = symbols_.size();
    symbols_.push_back(
        {.kind = symbol::counter, .value = position, .range = ranges_.of(*position), .last = last});
  }
  const std::int64_t width = k_.request.group_size[2];
  if (width >= long_group_row) points_ = {{0, 0, width * 5 / 8}, {0, 0, width * 3 / 4}};
  inner_points_ = 2;
  points_.append({{0, 0, 0}, {0, 0, width - 1}});
}

unsigned assumptions::symbol_for(Value& value) {
  const auto [entry, added] = numbers_.try_emplace(&value, symbols_.size());
  const unsigned number = entry->second;
  if (added)
    symbols_.push_back({is_row_invariant(value) ? symbol::row : symbol::opaque, &value, ranges_.of(value)});
  return number;
}

unsigned assumptions::add_quotient(Value& value, const polynomial& dividend, std::int64_t divisor) {
  const APInt most = range_of(dividend).getSignedMax().sdiv(divisor);
  const std::uint64_t highest = most.isNegative() ? 0 : most.getLimitedValue(far);
  symbol& quotient = symbols_.emplace_back(
      symbol{symbol::opaque, &value, ConstantRange(APInt(64, 0), APInt(64, highest + 1))});
  quotient.dividend = dividend;
  quotient.divisor = divisor;
  return symbols_.size() - 1;
}

unsigned assumptions::add_counter(std::function<Value*()> make) {
  symbols_.push_back(
      {symbol::counter, nullptr, ConstantRange(APInt(64, 0), APInt(64, far)), std::move(make)});
  return symbols_.size() - 1;
}

bool assumptions::is_row_invariant(const Value& value) {
  const auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction)
    return &value != argument(item_, parameter::x) && &value != argument(item_, parameter::slot) &&
           !(is_of_group() &&
             (&value == argument(item_, parameter::y) || &value == argument(item_, parameter::z)));
  if (const auto known = row_invariant_.find(&value); known != row_invariant_.end()) return known->second;
  const bool pure = !isa<PHINode, AllocaInst, FreezeInst>(value) && !instruction->mayReadOrWriteMemory() &&
                    (instruction->isIntDivRem() || isSafeToSpeculativelyExecute(instruction));
  const bool invariant = pure && all_of(instruction->operands(),
                                        [&](const Value* operand) { return is_row_invariant(*operand); });
  return row_invariant_[&value] = invariant;
}

bool assumptions::any_symbol(const polynomial& value, function_ref<bool(const symbol&)> test) const {
  return any_of(value.terms(), [&](const auto& term) {
    return any_of(term.first, [&](unsigned number) { return test(symbols_[number]); });
  });
}

ConstantRange assumptions::range_of(const polynomial& value) const {
  ConstantRange sum(APInt(exact_bits, 0));
  for (const auto& [factors, coefficient] : value.terms()) {
    ConstantRange product(APInt(exact_bits, coefficient, true));
    for (const unsigned number : factors) {
      const ConstantRange& range = symbols_[number].range;
      if (range.isEmptySet()) return ConstantRange::getFull(exact_bits);
      product = product.smul_fast(
          ConstantRange(range.getSignedMin().sext(exact_bits), range.getSignedMax().sext(exact_bits) + 1));
    }
    sum = sum.add(product);
  }
  return sum;
}

bool assumptions::always_within(const polynomial& value, std::int64_t lowest, std::int64_t highest) const {
  const ConstantRange range = range_of(value);
  return value.valid() && range.getSignedMin().sge(lowest) && range.getSignedMax().sle(highest);
}

/// Replaces counters and opaque values by their extremes, where a linear condition is hardest to meet.
bool assumptions::eliminate(const polynomial& condition, SmallVectorImpl<polynomial>& linear) {
  if (!condition.valid() || linear.size() > 16) return false;
  if (range_of(condition).isAllNonNegative()) return true;

  // A counter's last value mentions only counters of outer loops, which have lower numbers.
  std::optional<unsigned> chosen;
  for (const auto& [factors, coefficient] : condition.terms())
    for (const unsigned number : factors)
      if (symbols_[number].kind >= symbol::counter) chosen = std::max(chosen.value_or(0), number);
  if (!chosen) {
    linear.push_back(condition);
    return condition.split(x_symbol).first.valid();
  }

  symbol& variable = symbols_[*chosen];
  const auto [slope, rest] = condition.split(*chosen);
  if (!slope.valid() || variable.range.isEmptySet()) return false;
  // `divisor * quotient` lies between `dividend - (divisor - 1)` and `dividend`. The condition is on
  // integers, so it is enough that it stays above -1.
  if (const std::optional<std::int64_t> factor = slope.as_constant(); factor && variable.dividend.valid()) {
    const std::int64_t spread = variable.divisor - 1;
    return eliminate(
        slope * (variable.dividend - (*factor > 0 ? spread : 0)) + rest * variable.divisor + spread, linear);
  }
  if (!eliminate(slope * variable.range.getSignedMin().getSExtValue() + rest, linear)) return false;
  if (range_of(slope).isAllNonNegative()) return true;
  if (variable.kind == symbol::opaque)
    return eliminate(slope * variable.range.getSignedMax().getSExtValue() + rest, linear);
  if (variable.find_last) std::exchange(variable.find_last, nullptr)();
  return eliminate(slope * variable.last + rest, linear);
}

bool assumptions::assume(ArrayRef<polynomial> conditions, bool ends_segment) {
  SmallVector<polynomial> linear;
  if (!all_of(conditions, [&](const polynomial& condition) { return eliminate(condition, linear); }))
    return false;
  if (linear.empty()) return true;
  if (!open_ || conditions_.size() >= max_conditions) return false;
  for (const polynomial& condition : linear)
    for (unsigned point = 0; point < inner_points_; ++point)
      if (evaluate(condition, point).value_or(-1) < 0) return false;

  for (const polynomial& condition : linear) {
    const std::int64_t constant = condition.constant_term();
    std::int64_t& least = conditions_.try_emplace(condition - constant, constant).first->second;
    least = std::min(least, constant);
  }
  if (ends_segment) segment_ends_.push_back(linear.front());
  return true;
}

bool assumptions::wide_borders() {
  for (const auto& [variable, constant] : conditions_)
    for (unsigned point = inner_points_; point < points_.size(); ++point)
      if (evaluate(variable + constant, point).value_or(-1) < 0) return true;
  return false;
}

Constant* assumptions::evaluate(Value& value, unsigned point) {
  if (auto* constant = dyn_cast<Constant>(&value)) return constant;
  if (auto* passed = dyn_cast<Argument>(&value)) {
    const auto number = [&](std::int64_t coordinate) {
      return ConstantInt::get(value.getType(), coordinate);
    };
    switch (static_cast<parameter>(passed->getArgNo())) {
    case parameter::z: return number(points_[point].z);
    case parameter::y: return number(points_[point].y);
    case parameter::x:
    case parameter::anchor: return number(points_[point].x);
    default: return sample_of_parameter(k_, *passed);
    }
  }
  if (const auto known = evaluated_.find({&value, point}); known != evaluated_.end()) return known->second;
  auto& instruction = cast<Instruction>(value);
  SmallVector<Constant*> operands;
  for (Value* operand : instruction.operands()) operands.push_back(evaluate(*operand, point));
  return evaluated_[{&value, point}] =
             is_contained(operands, nullptr)
                 ? nullptr
                 : ConstantFoldInstOperands(&instruction, operands, item_.getDataLayout());
}

std::optional<std::int64_t> assumptions::evaluate(const symbol& unknown, unsigned point) {
  if (unknown.kind == symbol::counter) return 0;
  if (unknown.kind == symbol::opaque) {
    const std::optional<std::int64_t> dividend = evaluate(unknown.dividend, point);
    return dividend ? std::optional(*dividend / unknown.divisor) : std::nullopt;
  }
  const auto* known = dyn_cast_or_null<ConstantInt>(evaluate(*unknown.value, point));
  return known ? std::optional(known->getSExtValue()) : std::nullopt;
}

std::optional<std::int64_t> assumptions::evaluate(const polynomial& value, unsigned point) {
  std::int64_t sum = 0;
  for (auto [factors, product] : value.terms()) {
    for (const unsigned number : factors) {
      const std::optional<std::int64_t> factor = evaluate(symbols_[number], point);
      if (!factor || __builtin_mul_overflow(product, *factor, &product)) return {};
    }
    if (__builtin_add_overflow(sum, product, &sum)) return {};
  }
  return value.valid() ? std::optional(sum) : std::nullopt;
}

Value* assumptions::expand(IRBuilderBase& build, const polynomial& value) {
  // What changes most often is added last, so that the rest can be hoisted and shared.
  const auto pace = [&](const polynomial::monomial& factors) {
    int fastest = factors.empty() ? 3 : 0;
    for (const unsigned number : factors)
      fastest = std::max(fastest, symbols_[number].kind == symbol::row ? 0
                                  : symbols_[number].kind == symbol::x ? 1
                                                                       : 2);
    return fastest;
  };
  Value* sum = nullptr;
  for (int turn = 0; turn <= 3; ++turn)
    for (const auto& [factors, coefficient] : value.terms()) {
      if (pace(factors) != turn) continue;
      Value* product = coefficient == 1 && !factors.empty() ? nullptr : build.getInt64(coefficient);
      for (const unsigned number : factors) {
        const symbol& factor = symbols_[number];
        Value* wide =
            build.CreateSExt(factor.value ? factor.value : factor.make_counter(), build.getInt64Ty());
        product = product ? build.CreateMul(wide, product) : wide;
      }
      sum = sum ? build.CreateAdd(sum, product) : product;
    }
  return sum ? sum : build.getInt64(0);
}

/// The item may guard what is computed here for every row, so the copy must be harmless for any operands.
Value* assumptions::copy_to_bounds(IRBuilderBase& build, Value& value, DenseMap<Value*, Value*>& copies) {
  if (auto* passed = dyn_cast<Argument>(&value))
    return build.GetInsertBlock()->getParent()->getArg(passed->getArgNo());
  if (isa<Constant>(value)) return &value;
  if (Value* known = copies.lookup(&value)) return known;
  Instruction* copy = cast<Instruction>(value).clone();
  for (Use& operand : copy->operands()) operand.set(copy_to_bounds(build, *operand, copies));
  copy->dropPoisonGeneratingAnnotations();
  copy->dropUBImplyingAttrsAndMetadata();
  if (copy->isIntDivRem() && !isSafeToSpeculativelyExecute(cast<Instruction>(&value)))
    make_division_harmless(build, *cast<BinaryOperator>(copy));
  build.Insert(copy);
  return copies[&value] = canCreatePoison(cast<Operator>(copy)) ? build.CreateFreeze(copy) : copy;
}

Value* assumptions::emit_checked(IRBuilderBase& build, const polynomial& value,
                                 DenseMap<Value*, Value*>& copies, Value*& overflow) {
  const bool safe = always_within(value, std::numeric_limits<std::int64_t>::min(),
                                  std::numeric_limits<std::int64_t>::max());
  const auto apply = [&](Instruction::BinaryOps opcode, Intrinsic::ID checked, Value* left, Value* right) {
    if (safe) return build.CreateBinOp(opcode, left, right);
    Value* pair = build.CreateBinaryIntrinsic(checked, left, right);
    overflow = build.CreateOr(overflow, build.CreateExtractValue(pair, 1));
    return build.CreateExtractValue(pair, 0);
  };
  Value* sum = build.getInt64(0);
  for (const auto& [factors, coefficient] : value.terms()) {
    Value* product = build.getInt64(coefficient);
    for (const unsigned number : factors)
      product =
          apply(Instruction::Mul, Intrinsic::smul_with_overflow, product,
                build.CreateSExt(copy_to_bounds(build, *symbols_[number].value, copies), build.getInt64Ty()));
    sum = apply(Instruction::Add, Intrinsic::sadd_with_overflow, sum, product);
  }
  return sum;
}

Function* assumptions::build_bounds() {
  IRBuilder<> build(k_.context);
  Type* result_type = ArrayType::get(build.getInt64Ty(), 3);
  Function* bounds =
      Function::Create(FunctionType::get(result_type, item_.getFunctionType()->params(), false),
                       GlobalValue::InternalLinkage, "bounds", *k_.module);
  bounds->setAttributes(item_.getAttributes().removeFnAttributes(k_.context));
  build.SetInsertPoint(BasicBlock::Create(k_.context, "", bounds));

  DenseMap<Value*, Value*> copies;
  Value *zero = build.getInt64(0), *never = build.getInt64(far), *overflow = build.getFalse();
  const auto least = [&](Value* a, Value* b) { return build.CreateBinaryIntrinsic(Intrinsic::umin, a, b); };
  const auto greatest = [&](Value* a, Value* b) {
    return build.CreateBinaryIntrinsic(Intrinsic::umax, a, b);
  };

  // For x >= 0, `a * x + b >= 0` holds from `first` up to `last`.
  const auto solve = [&](const polynomial& condition) -> std::pair<Value*, Value*> {
    const auto [slope, rest] = condition.split(x_symbol);
    Value *a = emit_checked(build, slope, copies, overflow), *b = emit_checked(build, rest, copies, overflow);
    Value* fails_at_zero = build.CreateICmpSLT(b, zero);
    Value* steepness =
        greatest(build.CreateBinaryIntrinsic(Intrinsic::abs, a, build.getFalse()), build.getInt64(1));
    Value* distance = build.CreateSelect(fails_at_zero, build.CreateNot(b), b);
    Value* turn = build.CreateAdd(build.CreateUDiv(distance, steepness), build.getInt64(1));
    return {build.CreateSelect(fails_at_zero, build.CreateSelect(build.CreateICmpSGT(a, zero), turn, never),
                               zero),
            build.CreateSelect(build.CreateICmpSLT(a, zero), turn, never)};
  };

  Value *first = zero, *last = never, *segment_end = never;
  for (const auto& [variable, constant] : conditions_) {
    const auto [from, to] = solve(variable + constant);
    first = greatest(first, from);
    last = least(last, to);
  }
  for (const polynomial& condition : segment_ends_) segment_end = least(segment_end, solve(condition).second);
  Value* result = PoisonValue::get(result_type);
  for (const auto [position, part] :
       enumerate(std::array{build.CreateSelect(overflow, never, least(first, never)), last, segment_end}))
    result = build.CreateInsertValue(result, part, position);
  build.CreateRet(result);
  return bounds;
}

} // namespace ferry::compiler
