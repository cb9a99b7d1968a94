// Watches the launches of a generic variant. Once they have taken as long as compiling did, the values that
// held steady all that while are compiled in, in the background. The two variants then take turns against the
// clock, and the new one takes over unless it proves slower. They give the same bits.
#pragma once

#include "runtime/background.hpp"

#include <mutex>

namespace ferry::detail {

class specializer {
public:
  using clock = std::chrono::steady_clock;

  /// Null if the variant has nothing to gain.
  static std::unique_ptr<specializer> for_variant(const variant& generic);
  explicit specializer(const variant& generic);

  /// Whether this launch is to be looked at. Of brief ones, only a few are. Threads may lose each other's
  /// counts.
  bool is_due() {
    const std::int64_t left = skips_.load(std::memory_order_relaxed);
    if (left > 0 && left != never) skips_.store(left - 1, std::memory_order_relaxed);
    return left == 0;
  }

  /// The variant for a launch that is due. Sets `compiled` if it has waited for one.
  const variant& choose(const stage_use& use, bool& compiled);

  void record(const variant& ran, index_t items, clock::duration time);

private:
  static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

  struct watched {
    parameter_field parameter;
    std::uint64_t bits = 0;
    bool steady = true;
  };

  struct trial {
    std::unique_ptr<variant> challenger;
    stage* owner;
    std::string key;
    int launches = 0, misses = 0, defeats = 0;
    double per_item[2] = {}; ///< of the generic variant and of the challenger, in the current pair
  };

  void observe(const stage_use& use);
  void begin(const stage_use& use);
  void collect(const stage_use& use);
  const variant& accept();
  void reject();
  void start_over();

  const variant& generic_;
  std::atomic<std::int64_t> skips_{0};

  std::mutex mutex_; ///< never waited for
  std::vector<watched> values_;
  clock::duration spent_{}, patience_;
  int observed_ = 0, tries_ = 0;
  std::unique_ptr<pending_variant> pending_;
  trial trial_{};
  std::vector<std::unique_ptr<variant>> rejected_; ///< another thread may still be running one
};

} // namespace ferry::detail
