#include "compiler/gpu/tables.hpp"

#include "compiler/gpu/portable_ir.hpp"

#include <map>

namespace ferry::compiler {
namespace {

/// With fewer, copying a table costs more than it gains.
constexpr index_t min_items = 1 << 14;

struct table_use {
  bool possible = true, in_loop = false;
};

/// Through itself or through a capture that overlaps it.
bool may_be_written(const kernel& k, std::uint32_t capture) {
  return any_of(k.result.use.written,
                [&](std::uint32_t written) { return k.region_of(written).overlaps(k.region_of(capture)); });
}

} // namespace

void choose_tables(kernel& k, root_table& roots) {
  if (k.request.gpu->is_cpu || !k.request.optimize) return;
  using enum parameter;
  Function& item = *k.item;
  SmallVector<const Value*> own{argument(item, z), argument(item, y), argument(item, x), argument(item, in)};
  append_range(own, all_of_type<AllocaInst>(item));
  const auto per_item = dependents(own);
  const LoopInfo& loops = k.passes.fresh_analyses().getResult<LoopAnalysis>(item);
  std::map<std::uint32_t, table_use> uses;
  for (const memory_access& access : accesses_of(item))
    for (const SmallVector<Value*, 2> sources = sources_of(*access.pointer); Value* source : sources) {
      const std::optional<std::uint32_t> root = roots.root_of(*source);
      const bool is_captured = root && roots[*root].from == gpu_root::source::capture;
      // Guards tell which captures overlap, but not where any other pointer leads.
      if (!is_captured && access.writes && !isa<AllocaInst>(source) &&
          !is_contained({argument(item, frames), argument(item, in), argument(item, out)}, source))
        return;
      if (!root) continue;
      const auto* load = dyn_cast<LoadInst>(access.instruction);
      uses[*root].possible &=
          load && load->isSimple() && sources.size() == 1 && !per_item.contains(*access.pointer);
      uses[*root].in_loop |= loops.getLoopFor(access.instruction->getParent()) != nullptr;
    }

  const auto [planes, rows, columns] = k.request.extents;
  detail::gpu_code& code = k.result.gpu;
  for (const auto& [number, use] : uses) {
    const gpu_root& root = roots[number];
    if (!use.possible || !use.in_loop || roots.may_be_left(number) ||
        code.tables.size() == detail::max_tables)
      continue;
    const bool is_captured = root.from == gpu_root::source::capture;
    if (is_captured ? may_be_written(k, root.of)
                    : root.from != gpu_root::source::constant && root.from != gpu_root::source::literal)
      continue;
    code.items_for_tables = min_items;
    code.tables.push_back(
        {number, code.takes_table(is_captured ? k.region_of(root.of).size : index_t(root.bytes),
                                  planes * rows * columns)});
  }
}

Value* table_start(const kernel& k, IRBuilderBase& build, std::uint32_t root, function_ref<Value*()> origin) {
  for (const auto [position, table] : enumerate(k.result.gpu.tables))
    if (table.root == root && table.is_constant)
      return build.CreatePtrAdd(read_buffer(build, detail::tables_buffer),
                                build.CreateAdd(build.CreateAnd(origin(), detail::gpu_alignment - 1),
                                                build.getInt64(position * detail::table_stride)));
  return nullptr;
}

} // namespace ferry::compiler
