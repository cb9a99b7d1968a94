#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/prepare.hpp"

namespace ferry::compiler {

/// How a value differs between neighbouring items: by a fixed stride, which is 0 for a uniform value, or
/// freely.
struct value_shape {
  bool varying = false;
  std::int64_t stride = 0;

  bool uniform() const { return !varying && stride == 0; }
  bool operator==(const value_shape&) const = default;
};

/// The shape of each value of an item.
class shapes {
public:
  shapes(Function& item, const interleaving& units);

  value_shape of(const Value& value) const;
  bool uniform(const Value& value) const { return of(value).uniform(); }

  /// Lanes may come to `block` by different ways, or at different times, so that its phis vary.
  /// Returns whether that is news; then `propagate` must run again.
  bool mark_divergent_join(const BasicBlock& block) { return joins_.insert(&block).second; }
  bool is_divergent_join(const BasicBlock& block) const { return joins_.contains(&block); }

  void propagate();

  /// The interleaved variable that `pointer` points into, or null.
  const AllocaInst* interleaved(const Value& pointer) const;

private:
  value_shape derive(const Instruction& instruction) const;
  value_shape of_arithmetic(const Instruction& operation) const;
  value_shape of_address(const GetElementPtrInst& address) const;
  value_shape of_phi(const PHINode& phi) const;

  Function& item_;
  const interleaving& units_;
  DenseMap<const Value*, value_shape> known_;
  SmallPtrSet<const BasicBlock*, 16> joins_;
};

} // namespace ferry::compiler
