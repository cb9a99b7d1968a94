#include "compiler/gpu/strides.hpp"

#include <llvm/IR/PatternMatch.h>

namespace ferry::compiler {
namespace {

using namespace PatternMatch;

constexpr auto first_invariant = static_cast<unsigned>(parameter::first_invariant);

class reader {
public:
  explicit reader(const Function& item) : next_symbol_(item.arg_size()) {}

  polynomial of(Value* value) {
    if (const auto known = known_.find(value); known != known_.end()) return known->second;
    const polynomial found = derive(value);
    return known_[value] = found;
  }

private:
  polynomial derive(Value* value) {
    Value *left = nullptr, *right = nullptr;
    std::uint64_t shift = 0;
    // The runtime takes a narrow invariant for what it is only while it is not negative.
    if (match(value, m_ZExtOrSExtOrSelf(m_Value(left))) && isa<Argument>(left)) {
      const unsigned position = cast<Argument>(left)->getArgNo();
      return polynomial::symbol(position == unsigned(parameter::slot) ? unsigned(parameter::x) : position);
    }
    if (value->getType()->isIntegerTy(64)) {
      if (const auto* constant = dyn_cast<ConstantInt>(value)) return constant->getSExtValue();
      if (match(value, m_AddLike(m_Value(left), m_Value(right)))) return of(left) + of(right);
      if (match(value, m_Sub(m_Value(left), m_Value(right)))) return of(left) - of(right);
      if (match(value, m_Mul(m_Value(left), m_Value(right)))) return of(left) * of(right);
      if (match(value, m_Shl(m_Value(left), m_ConstantInt(shift))) && shift < 32)
        return of(left) * (std::int64_t(1) << shift);
    }
    return polynomial::symbol(next_symbol_++);
  }

  unsigned next_symbol_;
  std::map<const Value*, polynomial> known_;
};

/// `a`, `a * invariant` or 0, as the runtime can compute it.
std::optional<detail::gpu_product> as_product(kernel& k, const polynomial& step) {
  if (const std::optional<std::int64_t> constant = step.as_constant()) return detail::gpu_product{*constant};
  if (!step.valid() || step.terms().size() != 1) return {};
  const auto& [symbols, factor] = *step.terms().begin();
  if (symbols.size() != 1 || symbols[0] < first_invariant || symbols[0] >= k.item->arg_size()) return {};
  return detail::gpu_product{factor, word_for(k, symbols[0]),
                             k.item->getArg(symbols[0])->getType()->getIntegerBitWidth()};
}

/// The stores that differ only by a constant, by the bytes that each covers.
using store_family = std::map<std::pair<std::int64_t, std::int64_t>, block_set>;

/// The first stretch of bytes that no item completes without writing.
std::pair<std::int64_t, std::int64_t> always_written(const Function& item, const store_family& family) {
  std::optional<std::pair<std::int64_t, std::int64_t>> covered;
  for (const auto& [bytes, blocks] : family) {
    const block_set avoiding = reachable_blocks(
        item.getEntryBlock(), [&](const BasicBlock& block) { return blocks.contains(&block); });
    if (any_of(avoiding, [](const BasicBlock* block) { return returns(*block); })) continue;
    if (!covered)
      covered = bytes;
    else if (bytes.first <= covered->second)
      covered->second = std::max(covered->second, bytes.second);
  }
  return covered.value_or(std::pair(0, 0));
}

std::optional<detail::gpu_coverage> as_coverage(kernel& k, polynomial rest, std::int64_t first,
                                                std::int64_t last) {
  detail::gpu_coverage coverage{first, {}};
  for (const auto [axis, index] : enumerate(std::array{parameter::z, parameter::y, parameter::x})) {
    polynomial step;
    std::tie(step, rest) = rest.split(static_cast<unsigned>(index));
    const std::optional<detail::gpu_product> product = as_product(k, step);
    if (!product) return {};
    coverage.step[axis] = *product;
  }
  const detail::gpu_product& across = coverage.step[2];
  if (rest.as_constant() != 0 || across.bits > 0 || across.factor != last - first) return {};
  return coverage;
}

} // namespace

SmallVector<strided_access, 0> find_strides(Function& item) {
  SmallVector<strided_access, 0> found;
  reader read(item);
  for (const memory_access& access : accesses_of(item)) {
    const offsets parts(*access.pointer);
    auto* base = dyn_cast<Argument>(parts.base);
    if (!base || base == argument(item, parameter::frames)) continue;
    polynomial offset = parts.constant.getSExtValue();
    for (const auto& [index, scale] : parts.terms) offset = offset + read.of(index) * scale.getSExtValue();
    if (offset.valid()) found.push_back({access, base, offset});
  }
  return found;
}

void find_coverage(kernel& k, root_table& roots) {
  std::map<std::pair<unsigned, polynomial>, store_family> families;
  IRBuilder<> build(k.context);
  for (const auto& [access, base, offset] : find_strides(*k.item)) {
    build.SetInsertPoint(access.instruction);
    const auto* size =
        access.writes && !access.reads ? dyn_cast<ConstantInt>(size_of(build, access)) : nullptr;
    const std::int64_t first = offset.constant_term();
    if (size && base->getArgNo() >= first_invariant)
      families[{base->getArgNo(), offset - first}][{first, first + size->getSExtValue()}].insert(
          access.instruction->getParent());
  }
  for (const auto& [place, family] : families) {
    const Argument& base = *k.item->getArg(place.first);
    const std::optional<std::uint32_t> root = roots.root_of(base);
    if (!root || is_end_of_vector(k, base)) continue;
    const auto [first, last] = always_written(*k.item, family);
    if (const auto coverage = as_coverage(k, place.second, first, last)) roots[*root].covered = *coverage;
  }
}

} // namespace ferry::compiler
