#include "compiler/simd/polynomial.hpp"

#include <llvm/ADT/STLExtras.h>

namespace ferry::compiler {
namespace {

constexpr std::size_t max_terms = 16, max_degree = 3;

} // namespace

polynomial polynomial::symbol(unsigned number) {
  polynomial result;
  result.add_term({number}, 1);
  return result;
}

polynomial polynomial::invalid() {
  polynomial result;
  result.valid_ = false;
  return result;
}

void polynomial::add_term(const monomial& symbols, std::int64_t coefficient) {
  std::int64_t& sum = terms_[symbols];
  valid_ &= !__builtin_add_overflow(sum, coefficient, &sum) && symbols.size() <= max_degree;
  if (sum == 0) terms_.erase(symbols);
  valid_ &= terms_.size() <= max_terms;
}

std::int64_t polynomial::constant_term() const {
  const auto found = terms_.find({});
  return found == terms_.end() ? 0 : found->second;
}

std::optional<std::int64_t> polynomial::as_constant() const {
  if (!valid_ || terms_.size() != terms_.count({})) return {};
  return constant_term();
}

bool polynomial::mentions(unsigned symbol) const {
  return llvm::any_of(terms_, [&](const auto& term) { return llvm::is_contained(term.first, symbol); });
}

std::pair<polynomial, polynomial> polynomial::split(unsigned symbol) const {
  polynomial slope, rest;
  for (const auto& [symbols, coefficient] : terms_) {
    monomial others = symbols;
    llvm::erase(others, symbol);
    (others.size() == symbols.size() ? rest : slope).add_term(others, coefficient);
    if (!valid_ || others.size() + 1 < symbols.size()) return {invalid(), invalid()};
  }
  rest.valid_ &= valid_;
  return {slope, rest};
}

polynomial polynomial::divided_by(std::int64_t divisor) const {
  polynomial result = *this;
  for (auto& [symbols, coefficient] : result.terms_) {
    result.valid_ &= coefficient % divisor == 0;
    coefficient /= divisor;
  }
  return result;
}

polynomial operator+(polynomial left, const polynomial& right) {
  left.valid_ &= right.valid_;
  for (const auto& [symbols, coefficient] : right.terms_) left.add_term(symbols, coefficient);
  return left;
}

polynomial operator*(const polynomial& left, const polynomial& right) {
  if (!left.valid_ || !right.valid_) return polynomial::invalid();
  polynomial product;
  for (const auto& [first_symbols, first] : left.terms_)
    for (const auto& [second_symbols, second] : right.terms_) {
      polynomial::monomial symbols = first_symbols;
      llvm::append_range(symbols, second_symbols);
      llvm::sort(symbols);
      std::int64_t coefficient = 0;
      product.valid_ &= !__builtin_mul_overflow(first, second, &coefficient);
      product.add_term(symbols, coefficient);
    }
  return product;
}

} // namespace ferry::compiler
