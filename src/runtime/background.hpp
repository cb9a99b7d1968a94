#pragma once

#include "runtime/launch_views.hpp"

namespace ferry::detail {

/// A variant that is compiled on a thread of its own while launches go on, and is put in the disk cache.
class pending_variant {
public:
  /// Starts on another variant like `model`, with these fields compiled in too, or as a scalar rival. Null if
  /// another is under way, since they would take cores from the program.
  static std::unique_ptr<pending_variant> start(const variant& model, const stage_use& use,
                                                const std::vector<field>& specialized, bool rival);

  bool is_done() const;
  void wait() const;

  /// Once it is done: the loaded variant, or null if there can be none. The launch loads it, since that takes
  /// locks which the program may hold while it waits for the background thread.
  std::unique_ptr<variant> take();

  std::string key; ///< in the disk cache

private:
  struct work;

  std::unique_ptr<variant> blank_;
  std::shared_ptr<work> work_;
};

} // namespace ferry::detail
