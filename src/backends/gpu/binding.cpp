#include "backends/gpu/binding.hpp"

#include "runtime/coherence.hpp"

#include <algorithm>
#include <bit>

namespace ferry::detail::gpu {
namespace {

using source = gpu_root::source;

bool never_changes(const gpu_root& root) {
  return root.from == source::constant || root.from == source::literal;
}

/// Nothing if the word is negative.
std::optional<index_t> value_of(const gpu_product& product, const word_list& words) {
  if (product.bits == 0) return product.factor;
  index_t value = 0;
  if (words[product.word] >> (product.bits - 1) != 0 ||
      __builtin_mul_overflow(product.factor, words[product.word], &value))
    return {};
  return value;
}

} // namespace

binding::binding(const gpu_program& program, const stage_use& use, gpu_context& device)
    : words(words_for(program.source, use)), buffers(first_root_buffer + program.code.roots.size()),
      program_(program), use_(use) {
  std::vector<storage_handle> arrays;
  arrays.reserve(program.code.roots.size() + 1);
  roots_.reserve(program.code.roots.size());
  for (const gpu_root& root : program.code.roots) {
    const std::byte* origin = origin_of(program.source, root, use, words);
    bound_root& bound = roots_.emplace_back(&root, origin, region{origin, 0, 0});
    if (root.read || root.written) locate(bound, arrays);
  }
  const kernel& work = use.launch.work;
  if (work.combine.code && work.out_is_array)
    total_array_ = arrays.emplace_back(find_storage(work.out, work.result_size)).get();
  std::uint64_t* word = &words[first_value_word];
  for (const gpu_value& value : program.code.values) {
    if (value.from == gpu_value::source::begin)
      *word = std::bit_cast<std::uint64_t>(roots_[value.of].bytes.begin);
    if (value.from == gpu_value::source::size) *word = roots_[value.of].bytes.size;
    ++word;
  }
  claim_ = claim(std::move(arrays));
  for (const storage_handle& array : claim_.arrays()) {
    settle_guards(*array);
    if (array.get() != total_array_ && !try_mirror(*array, device)) copy_parts_of(*array);
  }
  merge_host_copies();
}

/// The device has no room for all of the array, so its slices are copied around the launch, as a vector is.
void binding::copy_parts_of(array_storage& array) {
  for (bound_root& bound : roots_) {
    if (bound.array != &array || bound.root->from == source::result) continue;
    bring_home(array, bound.range, bound.root->written ? intent::update : intent::read);
    bound.array = nullptr;
  }
}

void binding::locate(bound_root& bound, std::vector<storage_handle>& arrays) {
  const gpu_root& root = *bound.root;
  storage_handle array;
  if (root.from == source::pointer) {
    array = storage_behind(words[root.of]);
    possible_ &= array != nullptr;
    if (array) bound.bytes = {array->data, static_cast<index_t>(array->bytes), 0};
  } else {
    bound.bytes.size = root.from == source::capture
                           ? region_of(program_.source.code->captures, root.of, use_.bound.closure).size
                       : root.from == source::result ? use_.result_bytes
                                                     : static_cast<index_t>(root.bytes);
    if (bound.bytes.size > 0 && !never_changes(root)) array = find_storage(bound.origin, bound.bytes.size);
  }
  if (!array) return;
  bound.range = array->range_of(bound.bytes.begin, bound.bytes.size);
  possible_ &= static_cast<index_t>(bound.range.size()) == bound.bytes.size;
  bound.array = arrays.emplace_back(std::move(array)).get();
}

void binding::merge_host_copies() {
  std::vector<bound_root*> loose;
  for (bound_root& bound : roots_)
    if (!bound.array && bound.bytes.size > 0 && !never_changes(*bound.root)) loose.push_back(&bound);
  std::ranges::sort(loose, {}, &bound_root::origin);
  copies_.reserve(loose.size());
  for (bound_root* bound : loose) {
    if (copies_.empty() || !copies_.back().absorb(bound->bytes)) copies_.emplace_back(bound->bytes);
    bound->copy = &copies_.back();
    if (bound->root->written) bound->copy->may_write(bound->bytes, bound->root->grain);
  }
}

bool binding::is_read(const bound_root& bound) const {
  return std::ranges::any_of(
      roots_, [&](const bound_root& other) { return other.root->read && other.bytes.overlaps(bound.bytes); });
}

/// The bytes that a launch which completes has written, with no regard for what they were.
region binding::overwritten(const bound_root& bound) const {
  const gpu_coverage& covered = bound.root->covered;
  const region none{bound.bytes.begin, 0, 0};
  if (covered.step[2].factor == 0 || is_read(bound)) return none;
  index_t bytes = covered.step[2].factor;
  for (int axis = 2; axis >= 0; --axis) {
    const index_t extent = use_.extents[axis];
    if ((extent > 1 && value_of(covered.step[axis], words) != bytes) ||
        __builtin_mul_overflow(bytes, extent, &bytes))
      return none;
  }
  const index_t first = bound.origin - bound.bytes.begin + covered.offset;
  return first >= 0 && bytes <= bound.bytes.size - first ? region{bound.bytes.begin + first, bytes, 0} : none;
}

void binding::send_array(bound_root& bound, channel& line, bool may_skip) {
  array_storage& array = *bound.array;
  if (bound.root->from == source::result) return;
  const holder_set device = line.context.holder;
  const auto lacks = [device](holder_set holders) { return !(holders & device); };
  if (array.holders.where(bound.range, lacks).empty()) return;
  const region unneeded = may_skip ? overwritten(bound) : region{bound.bytes.begin, 0, 0};
  const byte_range gap = array.range_of(unneeded.begin, unneeded.size);
  skipped_ |= !array.holders.where(gap, lacks).empty();
  detail::send(array, {bound.range.first, gap.first}, line);
  detail::send(array, {gap.last, bound.range.last}, line);
}

/// What is only written needs no saving, since a second try writes the same again.
void binding::save(bound_root& bound, channel& line) const {
  const holder_set device = line.context.holder;
  if (!bound.array || !bound.root->written || !(program_.code.has_atomics || is_read(bound)) ||
      bound.array->holders.where(bound.range, [device](holder_set holders) { return holders == device; })
          .empty())
    return;
  bound.saved = line.context.try_allocate(bound.range.size());
  if (bound.saved)
    line.stream->copy(bound.saved.address(), address_on(*bound.array, line.context) + bound.range.first,
                      bound.range.size());
  else
    bring_home(*bound.array, bound.range, intent::read);
}

void binding::send(channel& line, bool may_skip) {

  for (host_copy& copy : copies_) {
    const bool unneeded = may_skip && std::ranges::any_of(roots_, [&](const bound_root& bound) {
                            return bound.copy == &copy && copy.is_exactly(overwritten(bound));
                          });
    skipped_ |= unneeded;
    copy.send(line, unneeded);
  }
  for (std::size_t k = 0; k < roots_.size(); ++k) {
    bound_root& bound = roots_[k];
    device_address& buffer = buffers[first_root_buffer + k];
    if (bound.array) {
      buffer =
          address_on(*bound.array, line.context) + static_cast<std::size_t>(bound.origin - bound.array->data);
      send_array(bound, line, may_skip);
    } else if (bound.copy) {
      buffer = bound.copy->address_of(bound.origin);
    } else if (program_.constants[k]) {
      buffer = program_.constants[k].address() + std::bit_cast<std::uintptr_t>(bound.origin) % gpu_alignment;
    }
  }
  if (program_.tables.buffer) copy_tables(line);
  if (total_array_)
    total = address_on(*total_array_, line.context) + total_array_->range_of(use_.launch.work.out, 0).first;
  if (program_.may_give_up() || (skipped_ && !program_.source.compiled.exits.empty()))
    for (bound_root& bound : roots_) save(bound, line);
}

void binding::copy_tables(channel& line) {
  if (!using_tables_) using_tables_ = std::unique_lock(program_.tables_mutex);
  buffers[tables_buffer] = program_.tables;
  for (std::size_t place = 0; const auto [number, is_constant] : program_.code.tables) {
    const bound_root& bound = roots_[number];
    if (is_constant && bound.bytes.size > 0)
      line.stream->copy(program_.tables +
                            (place + std::bit_cast<std::uintptr_t>(bound.origin) % gpu_alignment),
                        buffers[first_root_buffer + number], bound.bytes.size);
    place += table_stride;
  }
}

void binding::keep(channel& line, bool completed) {
  const kernel& work = use_.launch.work;
  for (const bound_root& bound : roots_)
    if (bound.array && bound.root->written && (completed || bound.root->from != source::result))
      mark_written(*bound.array, bound.range, line.context.holder);
  if (total_array_ && completed)
    mark_written(*total_array_, total_array_->range_of(work.out, work.result_size), line.context.holder);

  bool fetching = false;
  for (host_copy& copy : copies_) fetching |= copy.fetch(line);
  if (fetching) line.stream->finish();
  for (const host_copy& copy : copies_) copy.write_back();
  for (const storage_handle& array : claim_.arrays()) refresh_guards(*array);
}

void binding::undo(channel& line) {
  for (const bound_root& bound : roots_)
    if (bound.saved)
      line.stream->copy(address_on(*bound.array, line.context) + bound.range.first, bound.saved.address(),
                        bound.range.size());
  line.stream->finish();
  for (const bound_root& bound : roots_)
    if (bound.array && bound.root->written && !bound.saved)
      forget_spare_copy(*bound.array, bound.range, line.context);
}

void binding::distrust(const gpu_context& device) {
  for (const bound_root& bound : roots_)
    if (bound.array) forget_spare_copy(*bound.array, bound.range, device);
}

void binding::bring_arrays_home() {
  for (const bound_root& bound : roots_)
    if (bound.array) bring_home(*bound.array, bound.range, intent::update);
}

} // namespace ferry::detail::gpu
