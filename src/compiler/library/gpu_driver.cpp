// What one GPU thread does around its items, on every target. It is built to bitcode; the compiler fills in
// the constants and puts the versions of the item in the place of the hooks.
#include "common/cpu_abi.hpp"
#include "common/gpu_abi.hpp"
#include "common/race_kind.hpp"

using ferry::index_t;
using namespace ferry::detail;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

template <class T>
using global = T [[clang::address_space(1)]];
template <class T>
using shared = T [[clang::address_space(3)]];

extern "C" {

/// See `gpu_layout`. A thread has `run` items, and `step` runs all of them or one, unless it `walks`.
extern const u32 ferry_rank, ferry_small, ferry_group_size, ferry_lanes, ferry_run, ferry_rounds,
    ferry_rounds_of_totals, ferry_step_items, ferry_walks, ferry_has_step, ferry_has_bounds, ferry_aligned,
    ferry_value_size, ferry_frame_words, ferry_polls_first, ferry_interruptible, ferry_guards_combine;

/// Of the user's groups, or 0 where the launch's words have it.
extern const u32 ferry_size_z, ferry_size_y, ferry_size_x;

u32 ferry_gpu_thread();
u32 ferry_gpu_group();
void ferry_gpu_barrier();
u32 ferry_gpu_shuffle_down(u32 value, u32 distance);

u64 ferry_word(u32 which);
global<char>* ferry_buffer(u32 which);
char* ferry_variable(u32 bytes);
shared<char>* ferry_shared(u32 bytes);

/// Each copies one value, and knows its alignment.
void ferry_copy(char* to, const char* from);
void ferry_copy_to_shared(shared<char>* to, const char* from);
void ferry_copy_from_shared(char* to, const shared<char>* from);
void ferry_copy_to_global(global<char>* to, const char* from);
void ferry_copy_from_global(char* to, const global<char>* from);

/// An item's value goes to place `slot` of `out`, or of the launch's result if it is no reduction.
using item_hook = void(void* frame, index_t slot, const void* in, void* out, index_t key, index_t anchor,
                       index_t z, index_t y, index_t x);
item_hook ferry_step, ferry_single, ferry_combine;

/// The last nine are z, y and x of the group, of its size, and of the count of groups.
void ferry_group_item(void* frame, index_t, const void*, void*, index_t key, index_t, index_t z, index_t y,
                      index_t x, index_t, index_t, index_t, index_t, index_t, index_t, index_t, index_t,
                      index_t);

/// Gives the first and last x of the row's interior, and the end of the segment for which they hold.
void ferry_bounds(void*, index_t, const void*, void* bounds, index_t, index_t anchor, index_t z, index_t y,
                  index_t x);
}

#define FERRY_INLINE [[gnu::always_inline]] inline

namespace {

FERRY_INLINE u32 least(u32 a, u32 b) { return a < b ? a : b; }
FERRY_INLINE global<u64>* status() { return reinterpret_cast<global<u64>*>(ferry_buffer(status_buffer)); }
FERRY_INLINE global<u32>* flags() { return reinterpret_cast<global<u32>*>(ferry_buffer(flags_buffer)); }

/// Tells the optimizer what the launch's facts say.
FERRY_INLINE u64 index_word(gpu_word which) { return ferry_word(which) & (ferry_small ? 0x3fffffff : ~0ULL); }
FERRY_INLINE u64 quotient(u64 a, u64 b) { return ferry_small ? u32(a) / u32(b) : a / b; }

FERRY_INLINE bool lower_has_stopped(u32 key) {
  return __atomic_load_n(status(), __ATOMIC_RELAXED) >> 32 < key;
}

FERRY_INLINE void report(u32 word, u32 key, u32 bits) {
  __atomic_fetch_min(status() + word, u64(key) << 32 | bits, __ATOMIC_RELAXED);
  if (word == 0) __atomic_store_n(flags(), 1, __ATOMIC_RELAXED);
}

FERRY_INLINE bool must_stop(u32 key) {
  if (lower_has_stopped(key)) return true;
  if (!ferry_interruptible || *static_cast<const volatile global<u32>*>(flags() + 1) == 0) return false;
  report(0, cancelled_key, 0);
  return true;
}

struct position {
  u64 z, y, x;

  /// Carries a y that has passed the height into z.
  FERRY_INLINE void settle() {
    if (ferry_rank < 3) return;
    const u64 planes = quotient(y, index_word(height_word));
    z += planes;
    y -= planes * index_word(height_word);
  }

  FERRY_INLINE void advance() {
    if (++x < index_word(width_word) || ferry_rank == 1) return;
    x = 0;
    if (++y < index_word(height_word) || ferry_rank == 2) return;
    y = 0;
    ++z;
  }

  FERRY_INLINE u64 item() const {
    const u64 width = ferry_word(width_word);
    return ferry_rank == 1 ? x : (z * index_word(height_word) + y) * width + x;
  }
};

FERRY_INLINE position first_position() {
  return {ferry_rank > 2 ? index_word(first_z_word) : 0, ferry_rank > 1 ? index_word(first_y_word) : 0,
          index_word(first_x_word)};
}

/// The position that comes `count` after the piece's first.
FERRY_INLINE position position_after(u32 count) {
  position at = first_position();
  at.x += count;
  if (ferry_rank == 1) return at;
  const u64 rows = quotient(at.x, index_word(width_word));
  at.y += rows;
  at.x -= rows * index_word(width_word);
  at.settle();
  return at;
}

using any_word [[gnu::may_alias]] = u32;

FERRY_INLINE char* new_frame() {
  char* frame = ferry_variable(frame_header + 4 * ferry_frame_words);
  *reinterpret_cast<any_word*>(frame + frame_header) = 0;
  return frame;
}

/// Returns false if the item has left by an exit, and publishes its frame.
FERRY_INLINE bool has_no_exit(const char* frame, u32 key) {
  const auto* words = reinterpret_cast<const any_word*>(frame + frame_header);
  if (words[0] == 0) [[likely]]
    return true;
  if (!lower_has_stopped(key))
    for (u32 word = 0; word < ferry_frame_words; ++word) report(word, key, words[word]);
  return false;
}

/// Runs a hook. Returns false if the item left it by an exit.
template <item_hook Hook>
FERRY_INLINE bool completes(u32 key, index_t slot, const void* in, void* out, position at, u64 anchor) {
  char* frame = new_frame();
  Hook(frame, slot, in, out, key, anchor, at.z, at.y, at.x);
  return has_no_exit(frame, key);
}

template <item_hook Hook>
FERRY_INLINE bool completes(u32 key, index_t slot, void* out, position at) {
  return completes<Hook>(key, slot, nullptr, out, at, at.x);
}

/// Whether `step` may run from here.
FERRY_INLINE bool is_inside(position at) {
  const auto x = index_t(at.x), end = x + ferry_step_items;
  if (ferry_step_items > 1 && u64(end) > index_word(width_word)) return false;
  if (!ferry_has_bounds) return true;
  index_t bounds[3];
  ferry_bounds(nullptr, 0, nullptr, bounds, 0, x, at.z, at.y, x);
  return (bounds[0] <= x) & (end <= bounds[1]) & ((bounds[2] <= x) | (end <= bounds[2]));
}

FERRY_INLINE bool run_one(u32 key, index_t slot, void* out, position at) {
  if (ferry_step_items == 1 && ferry_has_step && is_inside(at))
    return completes<ferry_step>(key, slot, out, at);
  return completes<ferry_single>(key, slot, out, at);
}

/// Runs `count` items of one row in a loop, and finds the interior once for all of them.
FERRY_INLINE bool walk_row(u32 key, index_t slot, void* out, position at, u32 count) {
  const auto start = index_t(at.x), end = start + count;
  for (index_t x = start; x < end;) {
    const index_t anchor = x;
    index_t bounds[3] = {0, end, end};
    if (ferry_has_bounds) ferry_bounds(nullptr, 0, nullptr, bounds, 0, anchor, at.z, at.y, x);
    const index_t segment_end = bounds[2] > x && bounds[2] < end ? bounds[2] : end;
    const index_t last_step = (bounds[1] < segment_end ? bounds[1] : segment_end) - ferry_step_items;
#pragma nounroll
    while (x < segment_end) {
      if (ferry_has_step && x >= bounds[0] && x <= last_step) {
#pragma nounroll
        for (; x <= last_step; x += ferry_step_items)
          if (!completes<ferry_step>(key + u32(x - start), slot + (x - start), nullptr, out,
                                     {at.z, at.y, u64(x)}, anchor))
            return false;
      } else {
        if (!completes<ferry_single>(key + u32(x - start), slot + (x - start), out, {at.z, at.y, u64(x)}))
          return false;
        ++x;
      }
    }
  }
  return true;
}

/// Two neighbouring values of the tree.
struct pair {
  FERRY_INLINE pair() : left(ferry_variable(2 * ferry_value_size)), right(left + ferry_value_size) {}

  char *left, *right;

  /// Puts their total on the left. After an item has stopped they may be anything, which only plain
  /// arithmetic can take.
  FERRY_INLINE void combine() const {
    if (ferry_guards_combine && lower_has_stopped(combining_key + 1)) return;
    char* total = ferry_variable(ferry_value_size);
    if (completes<ferry_combine>(combining_key, 0, left, total, {}, 0)) ferry_copy(left, total);
  }

  FERRY_INLINE void shuffle_down(u32 distance) const {
#pragma unroll
    for (u32 at = 0; at < ferry_value_size; at += 4) {
      u32 bits = 0;
      __builtin_memcpy(&bits, left + at, least(4, ferry_value_size - at));
      bits = ferry_gpu_shuffle_down(bits, distance);
      __builtin_memcpy(right + at, &bits, least(4, ferry_value_size - at));
    }
  }

  /// Combines the values at `at` and `distance` places on, into the first.
  FERRY_INLINE void combine_in(char* values, u32 at, u32 distance) const {
    ferry_copy(left, values + at * ferry_value_size);
    ferry_copy(right, values + (at + distance) * ferry_value_size);
    combine();
    ferry_copy(values + at * ferry_value_size, left);
  }

  /// Puts the total of `count` values on the left.
  FERRY_INLINE void combine_all(char* values, u32 count) const {
#pragma nounroll
    for (u32 distance = 1; distance < count; distance *= 2)
#pragma nounroll
      for (u32 k = 0; k + distance < count; k += 2 * distance) combine_in(values, k, distance);
    ferry_copy(left, values);
  }

  /// Writes the totals of `pairs` pairs side by side, in a loop that a driver's compiler can vectorize.
  FERRY_INLINE void combine_level(char* to, const char* from, u32 pairs) const {
#pragma nounroll
    for (u64 k = 0; k < pairs; ++k) {
      ferry_copy(left, from + 2 * k * ferry_value_size);
      ferry_copy(right, from + (2 * k + 1) * ferry_value_size);
      combine();
      ferry_copy(to + k * ferry_value_size, left);
    }
  }
};

/// Items run a batch at a time, and each batch is folded at once, so that the loads keep flowing. The other
/// levels come once for all batches: a driver makes poor vectors of a loop with fewer than 64 pairs.
FERRY_INLINE void walk_and_reduce(u32 key, position at, u32 count, const pair& total) {
  constexpr u32 batch = 128, fold = 2;
  const u32 size = ferry_value_size;
  char *values = ferry_variable(batch * size), *folded = ferry_variable(ferry_run / fold * size);
  char* spare = ferry_variable(ferry_run / fold / 2 * size);
#pragma nounroll
  for (u32 first = 0; first < count; first += batch) {
    const u32 in_batch = least(batch, count - first);
#pragma nounroll
    for (u32 done = 0, in_row = 0; done < in_batch; done += in_row) {
      const u64 rest = index_word(width_word) - at.x;
      in_row = ferry_rank > 1 && rest < in_batch - done ? u32(rest) : in_batch - done;
      if (!walk_row(key + first + done, done, values, at, in_row)) return;
      at.x += in_row - 1;
      at.advance();
    }
    if (in_batch == batch) {
      total.combine_level(folded + first / fold * size, values, batch / fold);
      continue;
    }
#pragma nounroll
    for (u32 k = 0; k < in_batch; k += fold) {
      total.combine_all(values + k * size, least(fold, in_batch - k));
      ferry_copy(folded + (first + k) / fold * size, total.left);
    }
  }
  if (count < ferry_run) return total.combine_all(folded, (count + fold - 1) / fold);
#pragma unroll
  for (u32 pairs = ferry_run / fold / 2; pairs > 0; pairs /= 4) {
    total.combine_level(spare, folded, pairs);
    total.combine_level(folded, spare, pairs / 2);
  }
}

/// Puts the total of a thread's `count` items, from the piece's item `first`, in `total.left`.
FERRY_INLINE void reduce_items(u32 first, u32 count, const pair& total) {
  if (ferry_polls_first && must_stop(first + 1)) return;
  position at = position_after(first);
  if (ferry_walks) {
    walk_and_reduce(first + 1, at, count, total);
  } else if (ferry_run == 1) {
    run_one(first + 1, 0, total.left, at);
  } else if (count == ferry_run && is_inside(at)) {
    char* values = ferry_variable(ferry_run * ferry_value_size);
    if (!completes<ferry_step>(first + 1, 0, values,
                               {at.z, at.y, ferry_aligned ? at.x & -u64(ferry_run) : at.x}))
      return;
#pragma unroll
    for (u32 node = 0; node < ferry_run - 1; ++node) {
      // Nodes are numbered level by level.
      const u32 in_level = 1U << (31 - __builtin_clz(ferry_run - 1 - node)), span = ferry_run / in_level;
      total.combine_in(values, (node - (ferry_run - 2 * in_level)) * span, span / 2);
    }
  } else {
    char* values = ferry_variable(ferry_run * ferry_value_size);
#pragma nounroll
    for (u32 k = 0; k < count; ++k, at.advance())
      if (!run_one(first + k + 1, k, values, at)) return;
    total.combine_all(values, count);
  }
}

/// One group's subtree. A warp takes `rounds` neighbouring stretches, and reduces each among its lanes. Their
/// totals meet in shared memory.
template <bool OfItems>
FERRY_INLINE void reduce_group() {
  const u32 run = OfItems ? ferry_run : 1, stretch = ferry_lanes * run;
  const u32 rounds = OfItems ? ferry_rounds : ferry_rounds_of_totals;
  const u32 stretches = ferry_group_size / ferry_lanes * rounds;
  const u32 thread = ferry_gpu_thread(), lane = thread % ferry_lanes, warp = thread / ferry_lanes;
  const u32 start = ferry_gpu_group() * stretches * stretch, count = u32(ferry_word(count_word)) - start;
  shared<char>* totals = ferry_shared(stretches * ferry_value_size);
  const pair total;
  __builtin_memset(total.left, 0, ferry_value_size);

#pragma nounroll
  for (u32 round = 0; round < rounds; ++round) {
    const u32 place = warp * rounds + round, first = place * stretch + lane * run;
    if (first < count) {
      if constexpr (OfItems)
        reduce_items(start + first, least(run, count - first), total);
      else
        ferry_copy_from_global(total.left,
                               ferry_buffer(totals_in_buffer) + u64(start + first) * ferry_value_size);
    }
    for (u32 distance = 1; distance < ferry_lanes; distance *= 2) {
      total.shuffle_down(distance);
      if ((lane & (2 * distance - 1)) == 0 && first + distance * run < count) total.combine();
    }
    if (lane == 0) ferry_copy_to_shared(totals + place * ferry_value_size, total.left);
  }

  const u32 filled = least(stretches, (count + stretch - 1) / stretch);
#pragma nounroll
  for (u32 distance = 1; distance < stretches; distance *= 2) {
    if (ferry_group_size > 1) ferry_gpu_barrier();
#pragma nounroll
    for (u32 at = thread * 2 * distance; at + distance < filled; at += ferry_group_size * 2 * distance) {
      ferry_copy_from_shared(total.left, totals + at * ferry_value_size);
      ferry_copy_from_shared(total.right, totals + (at + distance) * ferry_value_size);
      total.combine();
      ferry_copy_to_shared(totals + at * ferry_value_size, total.left);
    }
  }
  if (thread != 0) return;
  ferry_copy_from_shared(total.left, totals);
  if (ferry_word(has_init_word)) {
    ferry_copy(total.right, total.left);
    ferry_copy_from_global(total.left, ferry_buffer(init_buffer));
    total.combine();
  }
  if (lower_has_stopped(combining_key + 1)) return; // the total may go to an array
  ferry_copy_to_global(ferry_buffer(totals_out_buffer) + u64(ferry_gpu_group()) * ferry_value_size,
                       total.left);
}

} // namespace

extern "C" {

void ferry_map_items() {
  const u32 thread = ferry_gpu_group() * ferry_group_size + ferry_gpu_thread();
  if (thread >= u32(ferry_word(count_word))) return;
  const u32 row_threads = u32(ferry_word(row_threads_word)), rows = ferry_rank > 1 ? thread / row_threads : 0;
  position at = first_position();
  at.x = (at.x & -u64(ferry_run)) + ((thread - rows * row_threads) * ferry_run & 0x3fffffff);
  at.y += rows;
  at.settle();
  const u64 item = at.item();
  const u32 key = u32(item - ferry_word(first_item_word)) + 1;
  if (ferry_polls_first && must_stop(key)) return;
  if (ferry_walks) {
    const u64 rest = index_word(width_word) - at.x;
    walk_row(key, item, nullptr, at, rest < ferry_run ? u32(rest) : ferry_run);
  } else if (ferry_run == 1) {
    run_one(key, item, nullptr, at);
  } else if (is_inside(at)) {
    completes<ferry_step>(key, item, nullptr, at);
  } else {
#pragma nounroll
    for (u32 k = 0; k < ferry_run && at.x < index_word(width_word); ++k, ++at.x)
      if (!run_one(key + k, item + k, nullptr, at)) return;
  }
}

void ferry_group_items() {
  const auto size = [](u32 fixed, gpu_word which) __attribute__((always_inline)) {
    return fixed > 0 ? fixed : u32(ferry_word(which)) & 0x7ff;
  };
  const u32 depth = ferry_rank > 2 ? size(ferry_size_z, size_z_word) : 1,
            height = ferry_rank > 1 ? size(ferry_size_y, size_y_word) : 1;
  const u32 width = size(ferry_size_x, size_x_word), thread = ferry_gpu_thread();
  const u32 row = ferry_rank > 1 ? thread / width : 0, plane = ferry_rank > 2 ? row / height : 0;
  const position group = position_after(ferry_gpu_group());
  const u32 key = ferry_gpu_group() * depth * height * width + thread + 1;
  char* frame = new_frame();
  ferry_group_item(frame, 0, nullptr, nullptr, key, 0, plane, ferry_rank > 2 ? row % height : row,
                   ferry_rank > 1 ? thread % width : thread, group.z, group.y,
                   group.x & (ferry_small ? 0x3fffffff : ~0ULL), depth, height, width, index_word(depth_word),
                   index_word(height_word), index_word(width_word));
  has_no_exit(frame, key);
}

void ferry_reduce_items() { reduce_group<true>(); }
void ferry_reduce_totals() { reduce_group<false>(); }

// Items call these.

[[gnu::always_inline]] bool ferry_must_stop(index_t key) { return must_stop(u32(key)); }

[[gnu::always_inline]] void ferry_report(const char* frame, index_t key) { has_no_exit(frame, u32(key)); }

/// Whether no other item makes the store that has status word `word`.
[[gnu::always_inline]] bool ferry_writes_alone(race_kind kind, u32 word, index_t z, index_t y, index_t x) {
  if (kind == race_kind::all_items) return ferry_word(items_word) == 1;
  if (kind == race_kind::all_of_row) return ferry_word(width_word) == 1;
  const u64 item = position{u64(z), u64(y), u64(x)}.item();
  u64 writer = ~u64(0);
  return __atomic_compare_exchange_n(status() + word, &writer, item, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED) ||
         writer == item;
}
}
