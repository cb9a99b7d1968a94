#pragma once

#include "compiler/ir_tools.hpp"
#include "compiler/kernel.hpp"
#include "compiler/simd/polynomial.hpp"
#include "compiler/simd/ranges.hpp"

#include <deque>
#include <functional>

namespace ferry::compiler {

/// What a symbol of a polynomial stands for: always the signed value of something in the item.
struct symbol {
  enum kind_type {
    x,
    row,     ///< the same throughout a row, and computable before it
    counter, ///< how many iterations of a loop have gone before
    opaque,  ///< known only by its range, or as a quotient
  };

  kind_type kind;
  Value* value; ///< null for a loop's counter
  ConstantRange range;
  std::function<Value*()> make_counter{};
  std::function<void()> find_last{};           ///< run once, when `last` is first needed
  polynomial last = polynomial::invalid();     ///< the counter never passes the greater of this and 0
  polynomial dividend = polynomial::invalid(); ///< if valid, the value is this over `divisor`, rounded down
  std::int64_t divisor = 0;
};

/// Where an item is, in the launch that asked for this variant.
struct sample_point {
  std::int64_t z, y, x;
};

/// The inequalities that define the interior. Each is linear in x, with coefficients known per row, so that
/// together they hold on one stretch of each row.
class assumptions {
public:
  /// With `open` false, only what is always true can be assumed.
  assumptions(kernel& k, Function& item, bool open);

  static constexpr unsigned x_symbol = 0;

  unsigned symbol_for(Value& value);
  /// A symbol for `value`, which is `dividend / divisor`. The dividend must not be negative.
  unsigned add_quotient(Value& value, const polynomial& dividend, std::int64_t divisor);
  unsigned add_counter(std::function<Value*()> make);
  symbol& operator[](unsigned number) { return symbols_[number]; }

  bool is_row_invariant(const Value& value);

  /// Whether the polynomial has a symbol for which `test` holds.
  bool any_symbol(const polynomial& value, function_ref<bool(const symbol&)> test) const;

  bool always_within(const polynomial& value, std::int64_t lowest, std::int64_t highest) const;

  /// Assumes that each polynomial is at least 0, if that can be tested per row and holds at all sample
  /// points. With `ends_segment`, the first of them marks where the interior must be computed afresh.
  bool assume(ArrayRef<polynomial> conditions, bool ends_segment = false);

  /// The value in the middle of the launch, with all counters at 0.
  std::optional<std::int64_t> sample(const polynomial& value) { return evaluate(value, 0); }

  /// Emits the polynomial in wrapping 64-bit arithmetic.
  Value* expand(IRBuilderBase& build, const polynomial& value);

  /// Then a row is all of a group, and has no segments.
  bool is_of_group() const { return k_.request.facts.grouped; }

  bool empty() const { return conditions_.empty(); }
  bool has_segments() const { return !segment_ends_.empty(); }

  /// Whether more than a few items of some row lie outside the interior.
  bool wide_borders();

  /// A function of the item's parameters that gives `{first, last, segment_end}`: the interior of the row is
  /// [first, last), and is valid up to `segment_end`.
  Function* build_bounds();

private:
  void cover_group();
  ConstantRange range_of(const polynomial& value) const;
  bool eliminate(const polynomial& condition, SmallVectorImpl<polynomial>& linear);
  std::optional<std::int64_t> evaluate(const polynomial& value, unsigned point);
  std::optional<std::int64_t> evaluate(const symbol& unknown, unsigned point);
  Constant* evaluate(Value& value, unsigned point);
  Value* copy_to_bounds(IRBuilderBase& build, Value& value, DenseMap<Value*, Value*>& copies);
  Value* emit_checked(IRBuilderBase& build, const polynomial& value, DenseMap<Value*, Value*>& copies,
                      Value*& overflow);

  kernel& k_;
  Function& item_;
  bool open_;
  value_ranges ranges_;
  std::deque<symbol> symbols_;
  DenseMap<const Value*, unsigned> numbers_;
  DenseMap<const Value*, bool> row_invariant_;
  SmallVector<sample_point> points_;
  unsigned inner_points_; ///< the points after these are on the rim, and serve only `wide_borders`
  DenseMap<std::pair<const Value*, unsigned>, Constant*> evaluated_;
  std::map<polynomial, std::int64_t> conditions_; ///< from the variable part to the least constant
  SmallVector<polynomial> segment_ends_;
};

} // namespace ferry::compiler
