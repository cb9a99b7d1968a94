#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <map>
#include <optional>

namespace ferry::compiler {

/// An exact integer polynomial over numbered symbols. One that outgrows its coefficients or a small size is
/// invalid, and so is all that is computed from it.
class polynomial {
public:
  using monomial = llvm::SmallVector<unsigned, 3>; ///< sorted; empty for the constant term

  polynomial(std::int64_t constant = 0) { add_term({}, constant); }
  static polynomial symbol(unsigned number);
  static polynomial invalid();

  bool valid() const { return valid_; }
  const std::map<monomial, std::int64_t>& terms() const { return terms_; }
  std::int64_t constant_term() const;
  std::optional<std::int64_t> as_constant() const;
  bool mentions(unsigned symbol) const;

  /// `a` and `b` of `a * symbol + b`. Invalid if the symbol is squared.
  std::pair<polynomial, polynomial> split(unsigned symbol) const;

  /// Invalid unless `divisor`, which is positive, divides every coefficient.
  polynomial divided_by(std::int64_t divisor) const;

  friend polynomial operator+(polynomial left, const polynomial& right);
  friend polynomial operator*(const polynomial& left, const polynomial& right);
  friend polynomial operator-(const polynomial& left, const polynomial& right) { return left + right * -1; }
  friend bool operator<(const polynomial& left, const polynomial& right) {
    return left.terms_ < right.terms_;
  }

private:
  void add_term(const monomial& symbols, std::int64_t coefficient);

  std::map<monomial, std::int64_t> terms_;
  bool valid_ = true;
};

} // namespace ferry::compiler
