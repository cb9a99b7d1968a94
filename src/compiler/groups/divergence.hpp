#pragma once

#include "compiler/groups/stretches.hpp"

namespace ferry::compiler {

/// What the items of a group agree on. It is about items that go on to a meeting point: one that returns or
/// exits makes no value vary. It reads the alias scopes of `bind_captures`.
class group_divergence {
public:
  group_divergence(const kernel& k, ArrayRef<stretch> stretches);

  /// Whether all items that meet have the same value.
  bool uniform(const Value& value) const { return !varying_.contains(&value); }

  /// False if a warp may be at a lane operation while another waits at a different point.
  bool in_step() const { return in_step_; }

  /// Whether items that start the stretch together may end it at different points, or some by returning.
  bool may_part(const stretch& one) const;

  /// Whether some items may have returned when others run the block.
  bool follows_return(const BasicBlock& block) const { return after_return_.contains(&block); }

private:
  class flow;

  bool is_lane_point(unsigned point) const { return k_.result.groups.points[point - 1].of_lanes(); }
  void find_sources(ArrayRef<stretch> stretches);
  void spread(const flow& paths);
  void find_partings();

  const kernel& k_;
  Function& item_;
  SmallVector<const Value*> sources_;
  SmallPtrSet<const Value*, 32> varying_;
  block_set partings_, after_return_;
  bool in_step_ = true;
};

} // namespace ferry::compiler
