#include "backends/gpu/grids.hpp"

#include "runtime/signal.hpp"
#include "runtime/trace.hpp"

#include <algorithm>
#include <bit>

namespace ferry::detail::gpu {
namespace {

/// An item's key must fit in 32 bits. The host looks at the launch's signal between pieces.
constexpr index_t max_piece = 1 << 30, interruptible_piece = 1 << 26;

/// A launch of many pieces starts with small ones, in case an early item fails.
constexpr index_t first_of_many_pieces = 1 << 22;

constexpr index_t max_totals_bytes = 256 << 20, max_pieces_of_node = 1024;

} // namespace

grid_runner::grid_runner(const gpu_program& program, const command& launch, binding& memory, channel& line)
    : program_(program), code_(program.code), launch_(launch), memory_(memory), line_(line),
      piece_(launch.facts.interruptible ? interruptible_piece : max_piece) {}

std::optional<stop> grid_runner::run(std::byte* frame) {
  if (launch_.signal.limit() == 0) return stop{stop::cause::cancel};
  const trace_span span(activity::kernel, program_.source.name.c_str(), line_.context.id);
  memory_.words[frame_address_word] = std::bit_cast<std::uint64_t>(frame);
  prepare_status();
  bool completed = false;
  if (const kernel& work = launch_.work; work.combine.code) {
    const std::size_t size = work.result_size;
    piece_ =
        std::min<index_t>(piece_, std::bit_floor(max_totals_bytes / size) * code_.entries[items_entry].span);
    if (work.init) send_init();
    const device_address total = work.out_is_array ? memory_.total : scratch(size);
    completed = reduce(0, launch_.count, total, true);
    if (completed && !work.out_is_array)
      line_.download_after_kernel(static_cast<std::byte*>(work.out), total, size);
    completed = completed && wait();
  } else {
    completed = work.grouped ? run_groups() : map_all();
  }
  if (completed) return {};
  return flagged_ ? read_status(frame) : stop{stop::cause::cancel};
}

void grid_runner::prepare_status() {
  const std::size_t bytes = code_.status_words * sizeof(std::uint64_t);
  if (line_.status.bytes() < bytes) {
    line_.status = line_.context.allocate(bytes);
    line_.status_is_clear = false;
  }
  if (!line_.status_is_clear) line_.stream->fill(line_.status.address(), 0xff, line_.status.bytes());
  line_.status_is_clear = !code_.checks_races;
  memory_.buffers[status_buffer] = line_.status.address();
  memory_.buffers[flags_buffer] = line_.stream->flags();
}

/// Most reductions start from the same value as the last one did.
void grid_runner::send_init() {
  const std::string_view bytes(static_cast<const char*>(launch_.work.init), launch_.work.result_size);
  if (line_.init_bytes != bytes) {
    if (line_.init.bytes() < bytes.size()) line_.init = line_.context.allocate(bytes.size());
    line_.stream->upload(line_.init.address(), bytes.data(), bytes.size());
    line_.init_bytes = bytes;
  }
  memory_.buffers[init_buffer] = line_.init.address();
}

device_address grid_runner::scratch(std::size_t bytes) {
  return scratch_.emplace_back(line_.context.allocate(bytes)).address();
}

void grid_runner::start(gpu_entry_number number, index_t groups) {
  const gpu_entry& entry = code_.entries[number];
  word_list words;
  const auto collect = [&](const std::vector<std::uint32_t>& wanted) {
    words.resize(wanted.size());
    std::ranges::transform(wanted, words.begin(), [&](std::uint32_t word) { return memory_.words[word]; });
  };
  if (!entry.spilled_words.empty()) {
    collect(entry.spilled_words);
    const std::size_t bytes = words.size() * sizeof(std::uint64_t);
    line_.stream->upload(memory_.buffers[spilled_buffer] = scratch(bytes), words.data(), bytes);
  }
  collect(entry.words);
  std::vector<device_address> buffers(entry.buffers.size());
  std::ranges::transform(entry.buffers, buffers.begin(),
                         [&](std::uint32_t buffer) { return memory_.buffers[buffer]; });
  line_.stream->launch(
      {*program_.module, number, static_cast<std::uint32_t>(groups),
       code_.group_size > 0 ? code_.group_size : static_cast<std::uint32_t>(launch_.items_of_group()),
       buffers, words});
}

void grid_runner::begin_piece(index_t first) {
  const auto [depth, height, width] = launch_.work.grouped ? launch_.groups : launch_.extents;
  word_list& words = memory_.words;
  words[first_item_word] = first;
  first /= launch_.items_of_group();
  words[first_z_word] = first / width / height;
  words[first_y_word] = first / width % height;
  words[first_x_word] = first % width;
}

/// Returns false if an item has stopped.
bool grid_runner::wait() {
  flagged_ = line_.stream->finish();
  return !flagged_;
}

/// A piece is a part of one row, or whole rows.
bool grid_runner::map_all() {
  const index_t width = launch_.extents[2];
  index_t most = launch_.count > piece_ ? first_of_many_pieces : piece_;
  for (index_t first = 0; first < launch_.count; most = std::min(piece_, 4 * most)) {
    if (first > 0 && launch_.signal.limit() == 0) return false;
    const index_t x = first % width, across = std::min(most, width - x);
    const index_t rows = across < width ? 1 : std::min(most, launch_.count - first) / width;
    const index_t row_threads = ceil_div(across, code_.run);
    begin_piece(first);
    memory_.words[row_threads_word] = row_threads;
    memory_.words[count_word] = rows * row_threads;
    start(items_entry, ceil_div(rows * row_threads, code_.group_size));
    if (!wait()) return false;
    scratch_.clear();
    first += rows * across;
  }
  return true;
}

bool grid_runner::run_groups() {
  const index_t size = launch_.items_of_group();
  index_t most = launch_.count > piece_ ? first_of_many_pieces : piece_;
  for (index_t first = 0; first < launch_.count; most = std::min(piece_, 4 * most)) {
    if (first > 0 && launch_.signal.limit() == 0) return false;
    const index_t groups = std::min(most, launch_.count - first) / size;
    begin_piece(first);
    start(items_entry, groups);
    if (!wait()) return false;
    scratch_.clear();
    first += groups * size;
  }
  return true;
}

/// Starts on the subtree of `count` items from `first`. Returns false if the launch has stopped on the way.
bool grid_runner::reduce(index_t first, index_t count, device_address to, bool is_last) {
  const std::size_t size = launch_.work.result_size;
  if (count <= piece_) {
    begin_piece(first);
    reduce_level(items_entry, count, to, is_last);
    return true;
  }
  index_t part = piece_;
  while (ceil_div(count, part) > max_pieces_of_node) part *= 2;
  const index_t parts = ceil_div(count, part);
  const device_address totals = scratch(parts * size);
  const std::size_t own_scratch = scratch_.size();
  for (index_t k = 0; k < parts; ++k) {
    if (launch_.signal.limit() == 0 ||
        !reduce(first + k * part, std::min(part, count - k * part), totals + k * size, false) || !wait())
      return false;
    scratch_.resize(own_scratch);
  }
  memory_.buffers[totals_in_buffer] = totals;
  reduce_level(totals_entry, parts, to, is_last);
  return true;
}

/// Starts a grid over `count` values, and further ones until one value is left.
void grid_runner::reduce_level(gpu_entry_number entry, index_t count, device_address to, bool is_last) {
  const index_t groups = ceil_div(count, code_.entries[entry].span);
  const device_address totals = groups == 1 ? to : scratch(groups * launch_.work.result_size);
  memory_.words[count_word] = count;
  memory_.words[has_init_word] = groups == 1 && is_last && launch_.work.init;
  memory_.buffers[totals_out_buffer] = totals;
  start(entry, groups);
  memory_.buffers[totals_in_buffer] = totals;
  if (groups > 1) reduce_level(totals_entry, groups, to, is_last);
}

stop grid_runner::read_status(std::byte* frame) {
  std::vector<std::uint64_t> status(code_.status_words);
  line_.status_is_clear = false;
  line_.stream->download(status.data(), line_.status.address(), status.size() * sizeof status[0]);
  line_.stream->finish();
  for (std::size_t at = 0; at < program_.source.compiled.frame_size; at += sizeof(std::uint32_t)) {
    const auto bits = static_cast<std::uint32_t>(status[at / sizeof(std::uint32_t)]);
    std::memcpy(frame + frame_header + at, &bits, sizeof bits);
  }
  const auto key = static_cast<std::uint32_t>(status[0] >> 32);
  if (key == cancelled_key) return {stop::cause::cancel};
  return {key == combining_key ? stop::cause::combine : stop::cause::item,
          static_cast<index_t>(memory_.words[first_item_word] + key - 1),
          static_cast<std::int32_t>(status[0])};
}

} // namespace ferry::detail::gpu
