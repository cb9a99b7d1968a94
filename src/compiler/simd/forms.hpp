#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/assumptions.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace ferry::compiler {

/// An integer value as a polynomial.
struct form {
  polynomial value; ///< equal to it, but for multiples of 2 to its width
  bool exact;       ///< equal to its signed value
  unsigned bits;
};

/// Writes the item's integers as polynomials. An operation that is affine only in a range, such as an
/// extension, a minimum or a remainder, is replaced by its affine form if that range can be assumed.
class form_builder {
public:
  form_builder(Function& item, assumptions& assumed, bool predicts);

  form of(Value& value);

  /// Assumes that the comparison gives `result`, if it can.
  bool assume_comparison(CmpInst::Predicate predicate, const form& left, const form& right, bool result);

  /// Assumes that the value does not wrap as a signed number.
  bool assume_exact(const form& number);

  bool follows_x(const polynomial& value) const;

  /// Rewrites an address in which a quotient and its remainder cancel.
  void simplify_address(Use& address);

  /// Edges that the caller has found are never taken.
  DenseSet<std::pair<const BasicBlock*, const BasicBlock*>> dead_edges;

private:
  std::optional<form> derive(Instruction& instruction);
  std::optional<form> arithmetic(BinaryOperator& operation);
  std::optional<form> conversion(CastInst& cast);
  std::optional<form> extreme(MinMaxIntrinsic& call);
  std::optional<form> merge(PHINode& phi);
  std::optional<form> induction(PHINode& phi, Loop& loop);
  std::optional<form> masked(BinaryOperator& operation);
  std::optional<form> shifted(BinaryOperator& shift);
  std::optional<form> divided(Instruction& operation, const form& dividend, const polynomial& divisor,
                              bool remainder);
  std::optional<form> by_constant(Instruction& operation, const form& dividend, std::int64_t divisor,
                                  bool remainder);
  std::optional<form> rewrite(Instruction& instruction, const polynomial& value);
  bool assume_ordered(const form& low, const form& high, std::int64_t gap, bool is_signed);
  bool is_affine(const form& number);
  polynomial row_value(Instruction& near, function_ref<Value*(IRBuilderBase&)> emit);
  unsigned counter_of(Loop& loop);
  void find_last_iteration(Loop& loop, unsigned counter);
  bool bound_by_exit(BranchInst& exit, Loop& loop, unsigned counter);

  Function& item_;
  assumptions& assumed_;
  bool predicts_;
  DominatorTree dominators_;
  LoopInfo loops_;
  SmallPtrSet<const Value*, 32> per_item_;
  DenseMap<const Value*, form> forms_;
  DenseMap<const Loop*, unsigned> counters_;
  SmallVector<unsigned> quotients_;
};

} // namespace ferry::compiler
