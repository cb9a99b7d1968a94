#pragma once

#include "runtime/backend.hpp"
#include "runtime/continuations.hpp"

#include <atomic>
#include <optional>

namespace ferry::detail {

class specializer;

/// What a launch asks of one stage.
struct stage_use {
  const command& launch;
  bound_stage bound;
  std::array<index_t, 3> extents;
  launch_facts facts;
  index_t result_bytes;
};

/// A stage, compiled for a device under some facts and guards. It lives for as long as its stage's library
/// does, since another thread may be running it.
struct variant {
  enum class source { compiler, cache, program };

  /// One with no code yet.
  variant(backend& owner, const stage_use& use);
  ~variant();

  /// Whether the guards hold for a launch that has this variant's facts.
  bool fits(const stage_use& use) const;

  /// Puts the code on the device.
  void load();

  backend* device;
  launch_facts facts;
  index_t cache_bytes;
  std::string name;
  const stage* code;
  std::optional<joint_stage> joint; ///< has `code`, for a reduction on a GPU

  /// Precompiled code comes from the `program`. It serves other facts than it was made for, and folds no
  /// axes.
  source from = source::compiler;
  compile_result compiled;
  std::unique_ptr<program> loaded;
  continuations host_code{*this};
  std::atomic<variant*> next{nullptr};

  std::unique_ptr<specializer> watcher; ///< null if no value is worth compiling in
  std::unique_ptr<variant> better;      ///< precompiled and not loaded: this one serves what that one cannot
  std::optional<unsigned> unloads;      ///< see `files_unloaded`; set if a captured function is compiled in

  /// Set by a back end that ran many items in scalar border code; later launches then use wide borders.
  mutable std::atomic<bool> borders_too_wide{false};
};

} // namespace ferry::detail
