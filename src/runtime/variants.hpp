#pragma once

#include "runtime/backend.hpp"

#include <atomic>
#include <optional>

namespace ferry::detail {

/// A stage, compiled for a device under some facts and guards. Variants are never freed: another thread may
/// be running one.
struct variant {
  backend* device;
  launch_facts facts;
  index_t cache_bytes;
  std::string name;
  const stage* code;

  std::optional<joint_stage> joint{}; ///< has `code`, for a reduction on a GPU

  compile_result compiled{};
  std::unique_ptr<program> loaded{};
  const variant* next = nullptr;

  /// Set by a back end that ran many items in scalar border code; later launches then use wide borders.
  mutable std::atomic<bool> borders_too_wide{false};
};

/// What a launch asks of one stage.
struct stage_use {
  const command& launch;
  bound_stage bound;
  std::array<index_t, 3> extents;
  launch_facts facts; ///< but for those that follow from the extents
  index_t result_bytes;
};

/// The variant that fits, compiled now if there is none; then `compiled` is set.
const variant& select_variant(backend& device, const stage_use& use, bool& compiled);

/// Scalar code for the launch's map stage, which counts as a part of that stage's variant.
const variant& make_scalar_rival(const command& launch);

/// Whether a rival serves a later launch of its variant too. It may have assumed more of the one it was made
/// for.
bool rival_fits(const variant& rival, const command& launch);

} // namespace ferry::detail
