#pragma once

#include "runtime/gpu_context.hpp"
#include "runtime/variant.hpp"

namespace ferry::detail::gpu {

using word_list = std::vector<std::uint64_t>;

/// The launch's words, but for those of a piece and the roots' ranges.
word_list words_for(const variant& source, const stage_use& use);

/// The host's address for a root's buffer.
const std::byte* origin_of(const variant& source, const gpu_root& root, const stage_use& use,
                           const word_list& words);

/// Tests the guards in `gpu_code`.
bool gpu_guards_hold(const variant& source, const stage_use& use);

class gpu_program final : public program {
public:
  /// Loads nothing for a variant that is `on_host`.
  gpu_program(const variant& compiled, gpu_context& device);

  /// Whether a launch may have to be undone, and run on the CPU.
  bool may_give_up() const { return may_give_up_; }

  const variant& source;
  const gpu_code& code;
  std::unique_ptr<gpu_module> module;
  std::vector<device_block> constants; ///< for each root, its bytes if they never change

  /// Its constant memory, if it has tables. One launch at a time uses that.
  device_address tables;
  mutable std::mutex tables_mutex;

  // A kernel that keeps giving up is tried on the device less and less often.
  mutable std::atomic<unsigned> times_given_up{0}, launches_to_skip{0};
  mutable std::atomic<std::int32_t> last_exit{1};
  mutable std::atomic<bool> noticed{false}; ///< its move to the CPU has been reported

private:
  bool may_give_up_;
  device_block own_tables_;
};

} // namespace ferry::detail::gpu
