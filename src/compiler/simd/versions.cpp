#include "compiler/simd/versions.hpp"

#include "compiler/passes/exits.hpp"
#include "compiler/passes/safepoints.hpp"
#include "compiler/passes/suspend.hpp"
#include "compiler/simd/alignment.hpp"
#include "compiler/simd/costs.hpp"
#include "compiler/simd/fold.hpp"
#include "compiler/simd/interior.hpp"
#include "compiler/simd/jam.hpp"
#include "compiler/simd/lanes.hpp"
#include "compiler/simd/lower_vectors.hpp"
#include "compiler/simd/narrow.hpp"
#include "compiler/simd/prefetch.hpp"
#include "compiler/simd/row_walks.hpp"

namespace ferry::compiler {
namespace {

/// Rows have their own uniform values, so they can share a step only if no lane ever branches.
Function* jam_rows(kernel& k, Function& step, unsigned rows) {
  const jam_step steps[] = {{parameter::y, 1},
                            {parameter::out, static_cast<std::int64_t>(k.request.result_size), true}};
  if (rows == 1 || any_of(instructions(step), is_any_lane)) return nullptr;
  Function* jammed = copy_function(step, "rows");
  abandon_at_safepoints(*jammed);
  k.passes.run(*jammed, "adce");
  if (!argument(*jammed, parameter::frames)->use_empty() || !can_jam(*jammed, steps)) {
    k.passes.fresh_analyses();
    jammed->eraseFromParent();
    return nullptr;
  }
  jam(*jammed, steps, rows);
  return jammed;
}

/// Returns why it cannot, or nothing.
std::string vectorize(kernel& k, const interior& inside, item_versions& versions) {
  if (k.request.rival) return "it is to be timed against the vector code";
  if (!k.request.simd) return "FERRY_DISABLE has simd";
  std::string obstacle;
  const std::unique_ptr<analyzed_item> scalar = analyze_for_lanes(k, *inside.item, obstacle);
  if (!scalar) return obstacle;
  vector_layout layout = choose_layout(k, *scalar);

  versions.step = widen_and_tidy(k, *scalar, layout.lanes, false, "step");
  const std::size_t notes = k.result.notes.size();
  versions.part = widen_and_tidy(k, *scalar, layout.lanes, true, "part");
  if (!layout.has_loops && k.request.facts.roomy && !k.combine)
    versions.phase = build_store_phase(*versions.step);
  if (!layout.has_loops && k.result.guards.exceeds_cache) prefetch_streams(*versions.step, false);
  const jam_step across[] = {{parameter::x, layout.lanes}, {parameter::slot, layout.lanes}};
  if (!k.request.facts.roomy || !can_jam(*versions.step, across)) layout.vectors = 1;
  jam(*versions.step, across, layout.vectors);
  if (!inside.segmented) versions.rows = jam_rows(k, *versions.step, layout.rows);

  if (inside.bounds && (inside.wide_borders || k.request.facts.wide_borders))
    if (const auto anywhere = analyze_for_lanes(k, *affine_copy(k), obstacle)) {
      versions.border_lanes = std::min(layout.lanes, k.target.vector_bits / 32);
      versions.border = widen_and_tidy(k, *anywhere, versions.border_lanes, true, "border");
    }
  k.result.notes.resize(notes); // they are about the code that runs most

  for (Function* wide : {versions.step, versions.rows, versions.part, versions.border})
    if (wide) versions.streams |= lower_vectors(k, *wide, wide == versions.step && k.target.can_stream);
  if (k.combine && layout.vectors > 1 && !layout.has_loops &&
      argument(*versions.step, parameter::frames)->use_empty())
    versions.fold = fold_step(k, versions.step, layout.lanes, layout.vectors);

  compile_result& result = k.result;
  result.lanes = static_cast<int>(layout.lanes);
  result.step = static_cast<int>(layout.lanes * layout.vectors);
  result.rows = versions.rows ? static_cast<int>(layout.rows) : 1;
  result.folded_levels = versions.fold ? static_cast<int>(Log2_32(layout.vectors)) : 0;
  result.doubtful = !versions.fold && (result.doubtful || layout.doubtful);
  result.cycles = layout.cycles;
  result.scalar_border = inside.bounds && !versions.border && !k.request.facts.wide_borders;
  k.note(Twine("vectorized for ") + k.target.name + ": " + Twine(layout.lanes) + " lanes, " +
         Twine(layout.vectors) + (versions.rows ? " by " + std::to_string(layout.rows) : "") +
         " vectors a step" + (versions.streams ? ", streaming stores" : ""));
  return {};
}

} // namespace

std::unique_ptr<analyzed_item> analyze_for_lanes(kernel& k, Function& item, std::string& obstacle) {
  Function& copy = *copy_function(item, "prepared");

  prepared_item prepared = prepare_for_widening(k, copy);
  obstacle = prepared.obstacle;
  if (!obstacle.empty()) return nullptr;
  obstacle = objection_to_lanes(k, analyzed_item(copy, prepared));
  if (!obstacle.empty()) return nullptr;
  buffer_row_walks(k, copy, prepared);
  narrow_integers(copy, analyzed_item(copy, prepared).values);
  k.passes.run(copy, "lcssa,dce");
  return std::make_unique<analyzed_item>(copy, std::move(prepared));
}

Function* widen_and_tidy(kernel& k, const analyzed_item& scalar, unsigned lanes, bool masked,
                         StringRef name) {
  Function* wide = widen(k, scalar, lanes, masked, name);
  k.passes.run(*wide, "instsimplify,simplifycfg,early-cse,adce");
  return wide;
}

item_versions make_versions(kernel& k) {
  item_versions versions;
  if (k.result.on_host) {
    k.result.cycles = scalar_cycles(k, *k.item);
    versions.step = k.item;
    return versions;
  }
  const interior inside =
      k.request.optimize ? split_interior(k) : interior{copy_function(*k.item, "interior")};
  note_checks(k, *inside.item);
  versions.bounds = inside.bounds;
  if (inside.bounds) versions.single = k.item;
  if (const std::string obstacle = vectorize(k, inside, versions); !obstacle.empty()) {
    k.note("not vectorized: " + obstacle);
    k.result.cycles = scalar_cycles(k, *inside.item);
    k.result.doubtful = false;
    versions.step = inside.item;
  }
  return_on_leave(*k.item);
  return_on_leave(*inside.item);
  return versions;
}

} // namespace ferry::compiler
