// Each stage's list of variants, and the choice among them.
#pragma once

#include "runtime/specializer.hpp"
#include "runtime/variant.hpp"

namespace ferry::detail {

/// The variant that fits: from memory, from the program's precompiled code, from the disk cache, or else from
/// the compiler. Then `compiled` is set. Completes the facts of `use` that follow from its extents.
const variant& select_variant(backend& device, stage_use& use, bool& compiled);

/// Makes a loaded variant one of its stage's. A specialized one comes before the others.
const variant& add_variant(stage& code, std::unique_ptr<variant> loaded);

/// Whether a new variant for this launch would have the length of its arrays' short rows compiled in.
bool may_fix_rows(const stage_use& use);

/// The variant for a launch's items, which is watched in case it gets hot.
class variant_choice {
public:
  variant_choice(backend& device, stage_use& use, bool& compiled)
      : chosen_(&select_variant(device, use, compiled)), items_(use.launch.count) {
    if (specializer* watcher = chosen_->watcher.get(); watcher && watcher->is_due()) {
      chosen_ = &watcher->choose(use, compiled);
      watcher_ = watcher;
    }
  }

  const variant& operator*() const { return *chosen_; }

  /// `launch` returns whether it ran the variant.
  template <class Launch>
  bool run(Launch launch) const {
    if (!watcher_) return launch();
    const auto start = specializer::clock::now();
    const bool ran = launch();
    if (ran) watcher_->record(*chosen_, items_, specializer::clock::now() - start);
    return ran;
  }

private:
  const variant* chosen_;
  index_t items_;
  specializer* watcher_ = nullptr;
};

} // namespace ferry::detail
