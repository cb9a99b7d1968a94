#include "compiler/simd/forms.hpp"

#include <llvm/IR/PatternMatch.h>

namespace ferry::compiler {
namespace {

using namespace PatternMatch;

constexpr unsigned x = assumptions::x_symbol;
constexpr std::int64_t min_segment = 24; ///< items; shorter ones cost more to find than they save

/// One bit short at 64, so that sums of bounds fit.
std::int64_t highest(unsigned bits) { return (std::int64_t(1) << std::min(bits - 1, 62U)) - 1; }
std::int64_t lowest(unsigned bits) { return -highest(bits) - 1; }

bool is_number(const Value& value) {
  const auto* type = dyn_cast<IntegerType>(value.getType());
  return type && type->getBitWidth() > 1 && type->getBitWidth() <= 64;
}

} // namespace

form_builder::form_builder(Function& item, assumptions& assumed, bool predicts)
    : item_(item), assumed_(assumed), predicts_(predicts), dominators_(item), loops_(dominators_),
      per_item_(dependents({argument(item, parameter::x)})) {}

form form_builder::of(Value& value) {
  if (!is_number(value)) return {polynomial::invalid(), false, 64};
  const unsigned bits = value.getType()->getIntegerBitWidth();
  if (const auto* constant = dyn_cast<ConstantInt>(&value)) return {constant->getSExtValue(), true, bits};
  if (isa<Constant>(value)) return {polynomial::invalid(), false, bits};
  if (const auto known = forms_.find(&value); known != forms_.end()) return known->second;

  auto* instruction = dyn_cast<Instruction>(&value);
  std::optional<form> found = instruction ? derive(*instruction) : std::nullopt;
  if (found) found->exact |= assumed_.always_within(found->value, lowest(bits), highest(bits));
  // What is known per row is better taken whole than assumed not to wrap.
  if (!found || !found->value.valid() || (!found->exact && assumed_.is_row_invariant(value)))
    found = {polynomial::symbol(assumed_.symbol_for(value)), true, bits};
  return forms_.insert_or_assign(&value, *found).first->second;
}

std::optional<form> form_builder::derive(Instruction& instruction) {
  if (auto* operation = dyn_cast<BinaryOperator>(&instruction)) return arithmetic(*operation);
  if (auto* cast = dyn_cast<CastInst>(&instruction)) return conversion(*cast);
  if (auto* call = dyn_cast<MinMaxIntrinsic>(&instruction)) return extreme(*call);
  if (auto* phi = dyn_cast<PHINode>(&instruction)) return merge(*phi);
  if (Value* operand = nullptr; match(&instruction, m_Intrinsic<Intrinsic::abs>(m_Value(operand)))) {
    const form number = of(*operand);
    for (const std::int64_t sign : {1, -1})
      if (const polynomial size = number.value * sign;
          predicts_ && is_affine(number) && assumed_.assume({size, highest(number.bits) - size}))
        return rewrite(instruction, size);
  }
  // Affine values are never poison once they are written out, and their copies need no freezing.
  if (isa<FreezeInst>(instruction))
    if (const form number = of(*instruction.getOperand(0));
        is_affine(number) &&
        !assumed_.any_symbol(number.value, [](const symbol& part) { return part.kind == symbol::opaque; }))
      return form{number.value, false, number.bits};
  return {};
}

bool form_builder::follows_x(const polynomial& value) const {
  return assumed_.any_symbol(
      value, [](const symbol& part) { return part.kind == symbol::x || part.dividend.valid(); });
}

void form_builder::simplify_address(Use& address) {
  const offsets parts(address);
  const auto is_quotient = [](const symbol& part) { return part.dividend.valid(); };
  polynomial offset = parts.constant.getSExtValue();
  bool had_quotient = false;
  for (const auto& [index, factor] : parts.terms) {
    const form number = of(*index);
    had_quotient |= assumed_.any_symbol(number.value, is_quotient);
    offset = offset + (number.exact || number.bits == 64 ? number.value : polynomial::invalid()) *
                          factor.getSExtValue();
  }
  if (!had_quotient || !offset.valid() || assumed_.any_symbol(offset, is_quotient)) return;
  IRBuilder<> build(cast<Instruction>(address.getUser()));
  address.set(build.CreatePtrAdd(parts.base, assumed_.expand(build, offset)));
}

/// Whether the value changes along the row, and only through x itself.
bool form_builder::is_affine(const form& number) {
  return number.value.valid() && follows_x(number.value) &&
         !assumed_.any_symbol(number.value, [&](const symbol& part) {
           return part.kind == symbol::opaque && per_item_.contains(part.value);
         });
}

bool form_builder::assume_exact(const form& number) {
  return number.exact ||
         assumed_.assume({number.value - lowest(number.bits), highest(number.bits) - number.value});
}

std::optional<form> form_builder::rewrite(Instruction& instruction, const polynomial& value) {
  if (!value.valid()) return {};
  IRBuilder<> build(&instruction);
  Value* replacement = build.CreateTrunc(assumed_.expand(build, value), instruction.getType());
  form result{value, true, instruction.getType()->getIntegerBitWidth()};
  if (isa<Instruction>(replacement)) forms_.try_emplace(replacement, result);
  instruction.replaceAllUsesWith(replacement);
  return result;
}

std::optional<form> form_builder::arithmetic(BinaryOperator& operation) {
  const form left = of(*operation.getOperand(0)), right = of(*operation.getOperand(1));
  const auto* wrapping = dyn_cast<OverflowingBinaryOperator>(&operation);
  const auto result = [&](const polynomial& value) {
    return form{value, left.exact && right.exact && (!wrapping || wrapping->hasNoSignedWrap()), left.bits};
  };
  const std::optional<std::int64_t> constant = right.value.as_constant();
  switch (operation.getOpcode()) {
  case Instruction::Add: return result(left.value + right.value);
  case Instruction::Sub: return result(left.value - right.value);
  case Instruction::Mul: return result(left.value * right.value);
  case Instruction::Or:
    if (cast<PossiblyDisjointInst>(operation).isDisjoint()) return result(left.value + right.value);
    return {};
  case Instruction::Xor:
    if (constant == -1) return result(-1 - left.value);
    return {};
  case Instruction::Shl:
    if (constant && *constant >= 0 && *constant < 62)
      return result(left.value * (std::int64_t(1) << *constant));
    return {};
  case Instruction::AShr:
  case Instruction::LShr: return shifted(operation);
  case Instruction::And: return masked(operation);
  default:
    if (!operation.isIntDivRem() || !right.exact) return {};
    return divided(operation, left, right.value,
                   operation.getOpcode() == Instruction::SRem || operation.getOpcode() == Instruction::URem);
  }
}

std::optional<form> form_builder::conversion(CastInst& cast) {
  if (!is_number(*cast.getOperand(0))) return {};
  const form source = of(*cast.getOperand(0));
  const unsigned bits = cast.getType()->getIntegerBitWidth();
  if (const auto* cut = dyn_cast<TruncInst>(&cast))
    return form{source.value, source.exact && cut->hasNoSignedWrap(), bits};
  if (!isa<SExtInst, ZExtInst>(cast)) return {};

  const bool keeps_sign = isa<SExtInst>(cast) || cast.hasNonNeg();
  if (!(keeps_sign && source.exact)) {
    // Assumptions are for indices, not for data or for what can be computed per row.
    const bool is_index =
        is_affine(source) ||
        (!per_item_.contains(&cast) &&
         assumed_.any_symbol(source.value, [](const symbol& part) { return part.kind == symbol::counter; }));
    const polynomial& value = source.value;
    const bool fits = keeps_sign ? is_index && assume_exact(source)
                                 : (is_index || assumed_.always_within(value, 0, highest(source.bits))) &&
                                       assumed_.assume({value, 2 * highest(source.bits) + 1 - value});
    if (!fits) return {};
  }
  return is_affine(source) ? rewrite(cast, source.value) : form{source.value, true, bits};
}

std::optional<form> form_builder::extreme(MinMaxIntrinsic& call) {
  const form left = of(*call.getLHS()), right = of(*call.getRHS());
  if (!predicts_ || (!follows_x(left.value) && !follows_x(right.value))) return {};
  const CmpInst::Predicate wins = CmpInst::getNonStrictPredicate(call.getPredicate());
  for (const bool first : {true, false})
    if (assume_comparison(wins, first ? left : right, first ? right : left, true)) {
      call.replaceAllUsesWith(first ? call.getLHS() : call.getRHS());
      return first ? left : right;
    }
  return {};
}

std::optional<form> form_builder::shifted(BinaryOperator& shift) {
  const form number = of(*shift.getOperand(0));
  const std::optional<std::int64_t> count = of(*shift.getOperand(1)).value.as_constant();
  if (!is_affine(number) || !count || *count < 0 || *count >= 62) return {};
  const std::int64_t divisor = std::int64_t(1) << *count;
  const polynomial quotient = number.value.divided_by(divisor);
  if (!quotient.valid()) return divided(shift, number, divisor, false);
  const std::int64_t most = highest(number.bits) / divisor;
  const bool fits = shift.getOpcode() == Instruction::LShr
                        ? assumed_.assume({quotient, most - quotient})
                        : assumed_.assume({quotient + most, most - quotient});
  return fits ? rewrite(shift, quotient) : std::nullopt;
}

/// `v & mask` is a remainder when the mask is one run of bits, with nothing of `v` below it.
std::optional<form> form_builder::masked(BinaryOperator& operation) {
  Value *value = operation.getOperand(0), *mask = operation.getOperand(1);
  if (!is_affine(of(*value))) std::swap(value, mask);
  const form number = of(*value);
  if (!is_affine(number) || !assumed_.is_row_invariant(*mask)) return {};
  if (const auto* constant = dyn_cast<ConstantInt>(mask)) {
    unsigned low = 0, length = 0;
    if (!constant->getValue().isShiftedMask(low, length) || low + length >= std::min(number.bits, 62U) ||
        !number.value.divided_by(std::int64_t(1) << low).valid())
      return {};
    return divided(operation, number, std::int64_t(1) << (low + length), true);
  }
  return divided(operation, number,
                 row_value(operation,
                           [&](IRBuilderBase& build) {
                             Value* size = build.CreateAdd(mask, ConstantInt::get(mask->getType(), 1));
                             return build.CreateSelect(build.CreateIsNull(build.CreateAnd(size, mask)), size,
                                                       Constant::getNullValue(mask->getType()));
                           }),
                 true);
}

polynomial form_builder::row_value(Instruction& near, function_ref<Value*(IRBuilderBase&)> emit) {
  IRBuilder<> build(&near);
  Value* value = emit(build);
  if (const auto* constant = dyn_cast<ConstantInt>(value)) return constant->getSExtValue();
  return isa<Constant>(value) ? polynomial::invalid() : polynomial::symbol(assumed_.symbol_for(*value));
}

/// A quotient stays the same for a stretch of the row. In `(x + n - 1) % n` that is the whole interior. In
/// `i / width` it is one of many segments, and the quotient is computed at the start of each.
std::optional<form> form_builder::divided(Instruction& operation, const form& dividend,
                                          const polynomial& divisor, bool remainder) {
  const auto not_per_row = [](const symbol& part) { return part.kind != symbol::row; };
  if (!is_affine(dividend) || assumed_.any_symbol(divisor, not_per_row)) return {};
  const polynomial& value = dividend.value;
  const std::int64_t seen = assumed_.sample(value).value_or(-1),
                     modulus = assumed_.sample(divisor).value_or(0);
  if (seen < 0 || modulus <= 0) return {};

  const auto attempt = [&](const polynomial& quotient, bool ends_segment) -> std::optional<form> {
    const polynomial rest = value - quotient * divisor;
    const polynomial no_wrap = dividend.exact ? 0 : highest(dividend.bits) - value;
    if (!assumed_.assume({divisor - 1 - rest, rest, value, no_wrap}, ends_segment)) return {};
    return rewrite(operation, remainder ? rest : quotient);
  };
  if (predicts_ || modulus >= detail::small_limit)
    if (const std::optional<form> whole = attempt(seen / modulus, false)) return whole;

  const auto [slope, start] = value.split(x);
  const std::int64_t step = slope.as_constant().value_or(0);
  if (!predicts_ || assumed_.is_of_group() || step <= 0 || modulus / step < min_segment ||
      assumed_.any_symbol(start, not_per_row))
    return divisor.as_constant() ? by_constant(operation, dividend, modulus, remainder) : std::nullopt;
  const polynomial at_anchor = start + step * of(*argument(item_, parameter::anchor)).value;
  return attempt(row_value(operation,
                           [&](IRBuilderBase& build) {
                             Value* by = build.CreateBinaryIntrinsic(
                                 Intrinsic::smax, assumed_.expand(build, divisor), build.getInt64(1));
                             return build.CreateSDiv(assumed_.expand(build, at_anchor), by);
                           }),
                 true);
}

/// A quotient that changes too often for segments still has bounds, and `3 * (i / 3) + i % 3` is still `i`.
std::optional<form> form_builder::by_constant(Instruction& operation, const form& dividend,
                                              std::int64_t divisor, bool remainder) {
  const polynomial& value = dividend.value;
  if (!assumed_.assume({value, dividend.exact ? 0 : highest(dividend.bits) - value})) return {};
  const auto* known = find_if(quotients_, [&](unsigned number) {
    const symbol& quotient = assumed_[number];
    return quotient.divisor == divisor && (quotient.dividend - value).as_constant() == 0 &&
           dominators_.dominates(quotient.value, &operation);
  });
  if (known == quotients_.end()) {
    IRBuilder<> build(&operation);
    Value* made = build.CreateUDiv(assumed_.expand(build, value), build.getInt64(divisor));
    known = &quotients_.emplace_back(assumed_.add_quotient(*made, value, divisor));
  }
  const polynomial quotient = polynomial::symbol(*known);
  return form{remainder ? value - quotient * divisor : quotient, true,
              operation.getType()->getIntegerBitWidth()};
}

std::optional<form> form_builder::merge(PHINode& phi) {
  if (loops_.isLoopHeader(phi.getParent())) return induction(phi, *loops_.getLoopFor(phi.getParent()));
  Value* only = nullptr;
  for (const Use& incoming : phi.incoming_values()) {
    if (dead_edges.contains({phi.getIncomingBlock(incoming), phi.getParent()})) continue;
    if (only && only != incoming) return {};
    only = incoming;
  }
  return only ? std::optional(of(*only)) : std::nullopt;
}

std::optional<form> form_builder::induction(PHINode& phi, Loop& loop) {
  if (!loop.getLoopLatch() || !loop.getLoopPreheader()) return {};
  Value* next = phi.getIncomingValueForBlock(loop.getLoopLatch());
  Value* step = nullptr;
  const bool adds = match(next, m_c_Add(m_Specific(&phi), m_Value(step)));
  if ((!adds && !match(next, m_Sub(m_Specific(&phi), m_Value(step)))) || !loop.isLoopInvariant(step))
    return {};
  const form start = of(*phi.getIncomingValueForBlock(loop.getLoopPreheader())), stride = of(*step);
  return form{start.value + stride.value * (adds ? 1 : -1) * polynomial::symbol(counter_of(loop)),
              start.exact && stride.exact && cast<Instruction>(next)->hasNoSignedWrap(), start.bits};
}

unsigned form_builder::counter_of(Loop& loop) {
  if (const auto known = counters_.find(&loop); known != counters_.end()) return known->second;
  if (loop.getParentLoop()) counter_of(*loop.getParentLoop());
  const unsigned counter = assumed_.add_counter([&loop, made = static_cast<PHINode*>(nullptr)]() mutable {
    if (made) return made;
    IRBuilder<> build(loop.getHeader(), loop.getHeader()->begin());
    made = build.CreatePHI(build.getInt64Ty(), 2);
    build.SetInsertPoint(loop.getLoopLatch()->getTerminator());
    made->addIncoming(build.getInt64(0), loop.getLoopPreheader());
    made->addIncoming(build.CreateAdd(made, build.getInt64(1), "", true, true), loop.getLoopLatch());
    return made;
  });
  assumed_[counter].find_last = [this, &loop, counter] { find_last_iteration(loop, counter); };
  return counters_[&loop] = counter;
}

void form_builder::find_last_iteration(Loop& loop, unsigned counter) {
  SmallVector<BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  if (auto* latch = find(exiting, loop.getLoopLatch()); latch != exiting.end())
    std::swap(*latch, exiting.front());
  for (BasicBlock* block : exiting) {
    auto* exit = dyn_cast<BranchInst>(block->getTerminator());
    if (exit && loops_.getLoopFor(block) == &loop && dominators_.dominates(block, loop.getLoopLatch()) &&
        none_of(successors(block), [](const BasicBlock* next) { return is_dead_end(*next); }) &&
        bound_by_exit(*exit, loop, counter))
      return;
    assumed_[counter].last = polynomial::invalid();
  }
}

bool form_builder::bound_by_exit(BranchInst& exit, Loop& loop, unsigned counter) {
  const bool goes_on_if = loop.contains(exit.getSuccessor(0));
  Value* condition = exit.getCondition();
  // Of `a && b`, either bounds the loop.
  SmallVector<Value*, 2> parts{condition, nullptr};
  if (!(goes_on_if ? match(condition, m_LogicalAnd(m_Value(parts[0]), m_Value(parts[1])))
                   : match(condition, m_LogicalOr(m_Value(parts[0]), m_Value(parts[1])))))
    parts = {condition};

  for (Value* part : parts) {
    auto* test = dyn_cast<ICmpInst>(part);
    if (!test) continue;
    CmpInst::Predicate goes_on = goes_on_if ? test->getPredicate() : test->getInversePredicate();
    form low = of(*test->getOperand(0)), high = of(*test->getOperand(1));
    const std::int64_t closing = (low.value - high.value).split(counter).first.as_constant().value_or(0);
    if (closing < 0) {
      std::swap(low, high);
      goes_on = CmpInst::getSwappedPredicate(goes_on);
    }
    const std::int64_t step = closing < 0 ? -std::max(closing, -highest(64)) : closing;
    const bool until_equal = goes_on == CmpInst::ICMP_NE && step == 1;
    if (step == 0 || !(until_equal || ICmpInst::isLT(goes_on) || ICmpInst::isLE(goes_on))) continue;

    // The loop goes on while `gap - step * counter > 0`.
    const polynomial gap = (high.value - low.value).split(counter).second + (ICmpInst::isLE(goes_on) ? 1 : 0);
    const auto changes = [&](const symbol& part) {
      if (step > 1) return part.kind != symbol::row;
      return part.kind == symbol::opaque && !loop.isLoopInvariant(part.value);
    };
    if (!gap.valid() || assumed_.any_symbol(gap, changes) || any_of(counters_, [&](const auto& other) {
          return other.second > counter && gap.mentions(other.second);
        }))
      continue;
    const polynomial last = step == 1 ? gap : row_value(exit, [&](IRBuilderBase& build) {
      return build.CreateSDiv(assumed_.expand(build, gap + (step - 1)), build.getInt64(step));
    });
    assumed_[counter].last = last;
    if (until_equal ? assumed_.assume({gap})
                    : assumed_.assume({last * step - gap}) && assume_exact(low) && assume_exact(high) &&
                          (CmpInst::isSigned(goes_on) || assumed_.assume({low.value, high.value})))
      return true;
    assumed_[counter].last = polynomial::invalid();
  }
  return false;
}

/// Assumes `low + gap <= high`, as the machine compares them.
bool form_builder::assume_ordered(const form& low, const form& high, std::int64_t gap, bool is_signed) {
  const polynomial order = high.value - low.value - gap;
  const polynomial low_fits = low.exact ? 0 : low.value - lowest(low.bits);
  const polynomial high_fits = high.exact ? 0 : highest(high.bits) - high.value;
  if (is_signed) return assumed_.assume({order, low_fits, high_fits});
  // Unsigned, the negative numbers come after the others.
  return assumed_.assume({order, low.value, high_fits}) ||
         assumed_.assume({order, low_fits, -1 - high.value}) ||
         assumed_.assume({low.value, -1 - high.value, low.exact ? 0 : highest(low.bits) - low.value,
                          high.exact ? 0 : high.value - lowest(high.bits)});
}

bool form_builder::assume_comparison(CmpInst::Predicate predicate, const form& left, const form& right,
                                     bool result) {
  if (!result) predicate = CmpInst::getInversePredicate(predicate);
  if (predicate == CmpInst::ICMP_EQ) return (left.value - right.value).as_constant() == 0;
  if (predicate == CmpInst::ICMP_NE)
    return assume_ordered(left, right, 1, true) || assume_ordered(right, left, 1, true);
  const bool ascending = ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate);
  return assume_ordered(ascending ? left : right, ascending ? right : left,
                        CmpInst::isStrictPredicate(predicate) ? 1 : 0, CmpInst::isSigned(predicate));
}

} // namespace ferry::compiler
