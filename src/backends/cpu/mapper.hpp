#pragma once

#include "backends/cpu/executor.hpp"

#include <optional>

namespace ferry::detail::cpu {

/// Runs a launch's items on one thread, with its variant or with that variant's scalar rival.
class mapper {
public:
  explicit mapper(const command& launch);

  /// As `executor::map`.
  bool map(index_t first, index_t last, std::byte* out);

  executor own;

private:
  const command& launch_;
  contest& contest_;
  std::optional<executor> rival_;
};

} // namespace ferry::detail::cpu
