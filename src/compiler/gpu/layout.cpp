#include "compiler/gpu/layout.hpp"

#include "compiler/gpu/portable_ir.hpp"
#include "compiler/gpu/strides.hpp"
#include "compiler/passes/private_memory.hpp"
#include "compiler/simd/interior.hpp"
#include "compiler/simd/jam.hpp"

#include <llvm/Analysis/CFG.h>

#include <bit>
#include <numeric>

namespace ferry::compiler {
namespace {

using detail::gpu_alignment;

constexpr unsigned usual_group_size = 256;
constexpr unsigned max_step_size = 2000; ///< instructions
constexpr std::uint64_t max_private_bytes = 64 << 10, max_private_bytes_of_group = 1 << 20;
constexpr std::uint64_t max_shared_bytes = 32 << 10; ///< what every device has
constexpr std::uint64_t max_shuffled_bytes = 64, max_jammed_value_bytes = 16;

/// With fewer items, a large GPU needs a thread for each.
constexpr index_t items_to_share_loops = 1 << 19;

/// A driver that runs on a CPU does best with few threads that each walk far, once there are items enough.
constexpr index_t items_to_walk = 1 << 16;
constexpr unsigned long_walk = 4096, walk_of_loops = 256, dense_step = 16, sparse_step = 2;
constexpr std::uint64_t max_walked_value_bytes = 64, walks_of_reduction = 8;

bool has_loops(const Function& item) {
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
  FindFunctionBackedges(item, back_edges);
  return !back_edges.empty();
}

std::uint64_t private_bytes(Function& item) {
  std::uint64_t bytes = 0;
  for (const AllocaInst* variable : all_of_type<AllocaInst>(item)) bytes += private_size(*variable);
  return bytes;
}

/// Enough items for the densest access to fill 16 bytes. A reduction takes twice as many, since its threads
/// wait for each other.
unsigned choose_run(const kernel& k, ArrayRef<strided_access> accesses) {
  const bool reduces = k.request.facts.combine != nullptr;
  if (reduces && k.request.result_size > max_jammed_value_bytes) return 1;
  std::uint64_t densest = gpu_alignment;
  for (const strided_access& access : accesses)
    if (const std::uint64_t stride = std::abs(access.x_stride().value_or(0)))
      densest = std::min(densest, stride & -stride);
  return std::min<unsigned>(gpu_alignment / densest * (reduces ? 2 : 1), gpu_alignment);
}

/// Makes the variant depend on whether the rows of its dense accesses start on 16 bytes.
void guard_alignment(kernel& k, root_table& roots, ArrayRef<strided_access> accesses) {
  detail::gpu_code& code = k.result.gpu;
  const auto require = [&](std::uint32_t word, std::uint64_t sample, std::uint64_t factor) {
    if (factor == 1) return;
    code.multiples.push_back({word, static_cast<std::uint32_t>(factor)});
    code.aligned &= sample % factor == 0 && !k.request.misaligned;
  };
  const auto is_invariant = [&](unsigned symbol) {
    return symbol >= static_cast<unsigned>(parameter::first_invariant) && symbol < k.item->arg_size();
  };
  for (const strided_access& access : accesses) {
    const std::optional<std::uint32_t> root = roots.root_of(*access.base);
    if (!root || access.x_stride().value_or(0) == 0) continue;
    if (roots[*root].from == gpu_root::source::literal) continue;
    if (roots[*root].from == gpu_root::source::result) {
      if (k.request.facts.rank > 1) require(detail::width_word, k.request.extents[2], code.run);
      continue;
    }
    require(word_for(k, {gpu_value::source::origin, *root}), roots.sample_origin(*root), gpu_alignment);
    for (const auto& [symbols, factor] : access.offset.terms())
      if (const auto* stride = find_if(symbols, is_invariant); stride != symbols.end() && symbols.size() > 1)
        require(word_for(k, *stride), sample_of(k, *stride),
                gpu_alignment / std::gcd(static_cast<std::uint64_t>(factor), gpu_alignment));
  }
  if (k.request.facts.combine && k.request.facts.rank > 1)
    require(detail::width_word, k.request.extents[2], code.run);
}

/// Makes the variant depend on whether a launch has so many items.
bool has_at_least(kernel& k, index_t items) {
  const auto [depth, height, width] = k.request.extents;
  k.result.gpu.many_items = items;
  return k.result.gpu.large = depth * height * width >= items;
}

constexpr jam_step across[] = {{parameter::x, 1}, {parameter::slot, 1}};

/// An exit in one copy would end the others' items too.
bool may_jam(const kernel& k, Function& step) {
  return k.request.simd && k.request.facts.roomy && argument(step, parameter::frames)->use_empty() &&
         private_bytes(step) == 0 && can_jam(step, across);
}

unsigned fit_in_step(const Function& step, unsigned items) {
  while (items > 1 && items * step.getInstructionCount() > max_step_size) items /= 2;
  return items;
}

void choose_step(kernel& k, root_table& roots, gpu_layout& layout) {
  detail::gpu_code& code = k.result.gpu;
  const interior inside = split_interior(k);
  Function& step = *inside.item;
  const SmallVector<strided_access, 0> accesses = find_strides(step);
  if (may_jam(k, step)) code.run = fit_in_step(step, choose_run(k, accesses));
  if (code.run > 1 && has_loops(step) && !k.request.gpu->is_cpu && !has_at_least(k, items_to_share_loops))
    code.run = 1;
  // Without a loop, finding the interior costs one item more than its checks do.
  if (code.run == 1 && (!layout.has_loops || !inside.bounds)) return;
  if (code.run > 1) {
    guard_alignment(k, roots, accesses);
    jam(step, across, code.run);
  }
  layout.step = &step;
  layout.bounds = inside.bounds;
  layout.step_items = code.run;
}

bool gains_by_walking(kernel& k, const gpu_layout& layout) {
  if (k.request.facts.combine && (layout.has_loops || k.request.result_size > max_walked_value_bytes))
    return false;
  return k.request.gpu->is_cpu && k.request.facts.roomy && has_at_least(k, items_to_walk);
}

/// Whether neighbouring items access neighbouring values, or the same.
bool is_dense(Function& step) {
  return all_of(find_strides(step), [](const strided_access& strided) {
    const std::optional<std::int64_t> stride = strided.x_stride();
    return stride && std::uint64_t(std::abs(*stride)) <= sizeof(double);
  });
}

void lay_out_walks(kernel& k, gpu_layout& layout) {
  const interior inside = split_interior(k);
  layout.walks = true;
  layout.step = inside.item;
  layout.bounds = inside.bounds;
  // The driver vectorizes the walk itself, if that is the innermost loop. Of more than two sparse
  // accesses it would make a gather, which is slower than they are.
  if (has_loops(*layout.step) && may_jam(k, *layout.step))
    layout.step_items = fit_in_step(*layout.step, is_dense(*layout.step) ? dense_step : sparse_step);
  jam(*layout.step, across, layout.step_items);

  detail::gpu_code& code = k.result.gpu;
  code.group_size = 1;
  code.run = layout.has_loops ? walk_of_loops : long_walk;
  layout.rounds = walks_of_reduction;
  layout.rounds_of_totals = max_shared_bytes / max_walked_value_bytes;
}

void fit_reduction(kernel& k, const gpu_target& target, gpu_layout& layout) {
  std::uint32_t& group_size = k.result.gpu.group_size;
  const std::uint64_t size = k.request.result_size, room = std::bit_floor(max_shared_bytes / size);
  if (room < 2) throw beyond_device("a reduction of values of " + std::to_string(size) + " bytes");
  if (size <= max_shuffled_bytes && group_size >= target.lanes) layout.lanes = target.lanes;
  // Rounds make a thread's work a loop, which costs a launch of long items its threads.
  if (layout.lanes > 1 && !layout.has_loops) layout.rounds = 4;
  group_size = std::min<std::uint64_t>(group_size, room * layout.lanes / layout.rounds);
  if (group_size == 1) layout.rounds = 2;
  layout.rounds_of_totals = layout.rounds;
}

} // namespace

gpu_layout lay_out_threads(kernel& k, const gpu_target& target, root_table& roots) {
  const std::uint64_t own = private_bytes(*k.item) + k.result.frame_size + 3 * k.request.result_size;
  if (own > max_private_bytes + 3 * max_shared_bytes * (k.request.facts.combine != nullptr))
    throw beyond_device(std::to_string(own) + " bytes of local variables, where the limit is " +
                        std::to_string(max_private_bytes));
  k.result.gpu.group_size = std::bit_floor(std::min<std::uint64_t>(
      {usual_group_size, std::uint64_t(k.request.gpu->max_group), max_private_bytes_of_group / own}));

  gpu_layout layout{.has_loops = has_loops(*k.item)};
  if (const auto [depth, height, width] = k.request.facts.group_size; k.request.facts.grouped) {
    k.result.gpu.group_size = depth * height * width;
    // Such a driver keeps them on the stack.
    if (k.request.gpu->is_cpu &&
        own * (width > 0 ? k.result.gpu.group_size : detail::max_group_size) > max_private_bytes_of_group)
      throw beyond_device("more than " + std::to_string(max_private_bytes_of_group) +
                          " bytes of local variables in a group");
    return layout;
  }
  if (k.request.optimize && gains_by_walking(k, layout)) {
    lay_out_walks(k, layout);
    return layout;
  }
  if (k.request.optimize) choose_step(k, roots, layout);
  if (k.request.facts.combine) fit_reduction(k, target, layout);
  return layout;
}

} // namespace ferry::compiler
