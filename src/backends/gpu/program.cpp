#include "backends/gpu/program.hpp"

#include "runtime/storage.hpp"

#include <algorithm>
#include <bit>

namespace ferry::detail::gpu {

gpu_program::gpu_program(const variant& compiled, gpu_context& device)
    : source(compiled), code(compiled.compiled.gpu),
      may_give_up_(std::ranges::any_of(compiled.compiled.exits, [&](const exit_point& exit) {
        return exit.ends == exit_point::outcome::goes_on || compiled.facts.combine;
      })) {
  if (compiled.compiled.on_host) return;
  std::vector<std::string> names;
  names.reserve(code.entries.size());
  for (const gpu_entry& entry : code.entries) names.push_back(entry.name);
  module = device.driver.load(compiled.compiled.code, names);

  if (std::ranges::any_of(code.tables, &gpu_code::table::is_constant)) {
    tables = device.driver.tables_of(*module);
    if (!tables.buffer) tables = (own_tables_ = device.allocate(all_table_bytes)).address();
  }
  constants.resize(code.roots.size());
  for (std::size_t k = 0; k < code.roots.size(); ++k) {
    const gpu_root& root = code.roots[k];
    if (!root.read || (root.from != gpu_root::source::constant && root.from != gpu_root::source::literal))
      continue;
    const void* bytes =
        root.from == gpu_root::source::literal ? root.data.data() : compiled.compiled.symbols[root.of];
    const std::size_t lead = reinterpret_cast<std::uintptr_t>(bytes) % gpu_alignment;
    constants[k] = device.allocate(lead + root.bytes);
    const channel_lease line(device);
    line->stream->upload(constants[k].address() + lead, bytes, root.bytes);
    line->stream->finish();
  }
}

const std::byte* origin_of(const variant& source, const gpu_root& root, const stage_use& use,
                           const word_list& words) {
  switch (root.from) {
  case gpu_root::source::capture: return region_of(source.code->captures, root.of, use.bound.closure).begin;
  case gpu_root::source::pointer: return std::bit_cast<const std::byte*>(words[root.of]);
  case gpu_root::source::literal: return reinterpret_cast<const std::byte*>(root.data.data());
  case gpu_root::source::result: return static_cast<const std::byte*>(use.launch.work.out);
  default: return static_cast<const std::byte*>(source.compiled.symbols[root.of]);
  }
}

word_list words_for(const variant& source, const stage_use& use) {
  const gpu_code& code = source.compiled.gpu;
  word_list words(first_value_word + code.values.size());
  const auto [depth, height, width] = use.facts.grouped ? use.launch.groups : use.extents;
  words[depth_word] = depth;
  words[height_word] = height;
  words[width_word] = width;
  std::ranges::copy(use.launch.group_size, &words[size_z_word]);
  words[items_word] = use.launch.count;
  std::uint64_t* word = &words[first_value_word];
  for (const gpu_value& value : code.values) {
    if (value.from == gpu_value::source::closure)
      *word = std::bit_cast<std::uint64_t>(use.bound.closure);
    else if (value.from == gpu_value::source::symbol)
      *word = std::bit_cast<std::uint64_t>(source.compiled.symbols[value.of]);
    else if (value.from == gpu_value::source::field)
      std::memcpy(word, std::bit_cast<const std::byte*>(words[value.of]) + value.offset, value.size);
    else if (value.from == gpu_value::source::origin)
      *word = std::bit_cast<std::uint64_t>(origin_of(source, code.roots[value.of], use, words));
    ++word;
  }
  return words;
}

bool gpu_guards_hold(const variant& source, const stage_use& use) {
  const gpu_code& code = source.compiled.gpu;
  const bool lenient = source.from == variant::source::program; // see `variant::fits`
  if (source.compiled.on_host) return true;
  if ((use.launch.count >= code.many_items) != code.large && !lenient) return false;
  const auto allows = [&](bool assumed, bool is) { return assumed == is || (lenient && is); };
  for (const auto [number, is_constant] : code.tables) {
    const gpu_root& root = code.roots[number];
    const index_t bytes = root.from == gpu_root::source::capture
                              ? region_of(source.code->captures, root.of, use.bound.closure).size
                              : index_t(root.bytes);
    if (!allows(is_constant, code.takes_table(bytes, use.launch.count))) return false;
  }
  if (code.multiples.empty() && code.pointers.empty()) return true;
  const word_list words = words_for(source, use);
  return allows(code.aligned,
                std::ranges::all_of(code.multiples,
                                    [&](const auto& guard) { return words[guard.word] % guard.of == 0; })) &&
         std::ranges::all_of(code.pointers, [&](const gpu_code::pointer& guard) {
           return allows(guard.into_array, storage_behind(words[guard.word]) != nullptr);
         });
}

} // namespace ferry::detail::gpu
