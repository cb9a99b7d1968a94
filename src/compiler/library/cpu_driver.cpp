// The loop that runs a range of items on one CPU thread. It is built to bitcode; the compiler fills in the
// constants and puts the versions of the item in the place of the hooks.
#include "common/cpu_abi.hpp"

using ferry::index_t;
using ferry::detail::cpu_worker;

namespace {

struct row_bounds {
  index_t first, last; ///< of the interior
  index_t segment_end; ///< where they must be computed again
};

} // namespace

extern "C" {

extern const index_t ferry_rank, ferry_result_size, ferry_lanes, ferry_step_items, ferry_row_count,
    ferry_border_lanes, ferry_has_bounds, ferry_folded_levels, ferry_aligns, ferry_streams, ferry_polls,
    ferry_on_host;

/// Each returns whether an item suspended. See `item_versions`.
using item_hook = bool(void* out, index_t count, index_t anchor, index_t z, index_t y, index_t x);
item_hook ferry_step, ferry_rows, ferry_part, ferry_border, ferry_single;

void ferry_bounds(void* bounds, index_t, index_t anchor, index_t z, index_t y, index_t x);
index_t ferry_phase(void* out, index_t, index_t anchor, index_t z, index_t y, index_t x);
void ferry_fold(const void* in, void* out);
void ferry_fence_streams();
}

namespace {

/// Borders of at most this many items are quicker one by one than as a vector of gathers.
constexpr index_t thin_border = 2;

[[gnu::always_inline]] inline index_t least(index_t a, index_t b) { return a < b ? a : b; }

class row_runner {
public:
  [[gnu::always_inline]] row_runner(cpu_worker& worker, index_t first)
      : worker_(worker), limit_(worker.limit), position_(worker.position), width_(worker.extents[2]),
        height_(worker.extents[1]),
        out_(worker.out - (worker.out_origin >> 2 * ferry_folded_levels) * ferry_result_size),
        folds_(worker.staging[1]), x_(first) {
    if (ferry_rank > 1) {
      y_ = first / width_;
      x_ = first % width_;
      row_ = first - x_;
    }
    if (ferry_rank > 2) {
      z_ = y_ / height_;
      y_ %= height_;
    }
  }

  /// Returns the first item that it did not start.
  [[gnu::always_inline]] index_t run(index_t last) {
    fold_staged();
    for (index_t rows_done = 0; row_ + x_ < last; --rows_done) {
      if (ferry_row_count > 1) {
        if (rows_done <= 0 && x_ == 0 && run_rows(last)) rows_done = ferry_row_count;
        if (stopping()) break;
        if (rows_done > 0) x_ = width_ - width_ % ferry_step_items;
      }
      if (!run_row(ferry_rank > 1 ? least(width_, last - row_) : last) || ferry_rank == 1 || x_ < width_)
        break;
      x_ = 0;
      row_ += width_;
      if (++y_ == height_ && ferry_rank > 2) {
        y_ = 0;
        ++z_;
      }
    }
    return row_ + x_;
  }

private:
  [[gnu::always_inline]] bool stopping() const {
    return ferry_polls && __atomic_load_n(limit_, __ATOMIC_RELAXED) <= position_;
  }

  [[gnu::always_inline]] row_bounds bounds_of(index_t y, index_t end) const {
    row_bounds inside{0, end, end};
    if (ferry_has_bounds) ferry_bounds(&inside, 0, x_, z_, y, x_);
    return inside;
  }

  /// Where a step from `x` puts its results.
  [[gnu::always_inline]] void* out(index_t x) const {
    if (ferry_folded_levels == 0) return out_ + (row_ + x) * ferry_result_size;
    return folds_ + (((row_ + x) >> ferry_folded_levels) & (ferry_step_items - 1)) * ferry_result_size;
  }

  /// How many items of the current step have run.
  [[gnu::always_inline]] index_t in_step() const { return (row_ + x_) & (ferry_step_items - 1); }

  /// Follows each step. Folding as the values come keeps the loads flowing, which a pause in the runtime does
  /// not.
  [[gnu::always_inline]] void fold_again() {
    const index_t done = (row_ + x_) >> ferry_folded_levels;
    if (ferry_folded_levels > 0 && (done & (ferry_step_items - 1)) == 0)
      ferry_fold(folds_, out_ + ((done >> ferry_folded_levels) - ferry_lanes) * ferry_result_size);
  }

  [[gnu::always_inline]] void fold_staged() {
    if (ferry_folded_levels == 0 || in_step() > 0 || !worker_.staged) return;
    ferry_fold(worker_.staging[0], out(x_ - ferry_step_items));
    fold_again();
    worker_.staged = false;
  }

  /// Runs at most `count` items through a hook that does not fold.
  template <item_hook Hook>
  [[gnu::always_inline]] bool run_piece(index_t count, index_t anchor) {
    if (ferry_folded_levels == 0) return advance(count, Hook(out(x_), count, anchor, z_, y_, x_));
    count = least(count, ferry_step_items - in_step());
    worker_.staged = true;
    if (!advance(count, Hook(worker_.staging[0] + in_step() * ferry_result_size, count, anchor, z_, y_, x_)))
      return false;
    fold_staged();
    return true;
  }

  /// Runs the whole steps of the next few rows together, if all their items are in range and inside.
  [[gnu::always_inline]] bool run_rows(index_t last) {
    if (last - row_ < ferry_row_count * width_ || y_ + ferry_row_count > height_) return false;
    for (index_t below = 0; below < ferry_row_count; ++below)
      if (const row_bounds inside = bounds_of(y_ + below, width_); inside.first > 0 || inside.last < width_)
        return false;
    for (index_t x = 0; x + ferry_step_items <= width_ && !stopping(); x += ferry_step_items)
      ferry_rows(out(x), 0, 0, z_, y_, x);
    return true;
  }

  /// Returns false if it stopped before `end`, or if an item has suspended.
  [[gnu::always_inline]] bool run_row(index_t end) {
    while (x_ < end) {
      const index_t anchor = x_;
      const row_bounds inside = bounds_of(y_, end);
      const index_t segment_end = inside.segment_end > x_ ? least(end, inside.segment_end) : end;
      const index_t last = least(segment_end, inside.last);
      while (x_ < segment_end) {
        const bool interior = !ferry_has_bounds || (x_ >= inside.first && x_ < last);
        if (!(interior ? run_interior(anchor, last)
                       : run_border(x_ < inside.first ? least(inside.first, segment_end) : segment_end)))
          return false;
      }
    }
    return true;
  }

  /// Takes stock after a hook has run `count` items.
  [[gnu::always_inline]] bool advance(index_t count, bool suspended) {
    if (suspended) worker_.item = row_ + x_;
    x_ += count;
    return !suspended && !stopping();
  }

  [[gnu::always_inline]] bool run_interior(index_t anchor, index_t last) {
    index_t lead = 0;
    if (ferry_folded_levels > 0)
      lead = least(last - x_, -(row_ + x_) & (ferry_lanes - 1));
    else if (ferry_aligns && last - x_ >= (ferry_streams ? 2 * ferry_step_items : 8 * ferry_step_items))
      lead = -ferry_phase(out(x_), 0, anchor, z_, y_, x_) & (ferry_lanes - 1);
    if (ferry_lanes > 1 &&
        (lead > 0 || last - x_ < ferry_step_items || (ferry_folded_levels > 0 && in_step() > 0)))
      return run_piece<ferry_part>(lead > 0 ? lead : least(ferry_lanes, last - x_), anchor);
    // Scalar code is meant to stay scalar across items.
#pragma clang loop vectorize(disable) interleave(disable)
    do {
      if (ferry_on_host) worker_.item = row_ + x_;
      if (!advance(ferry_step_items, ferry_step(out(x_), 0, anchor, z_, y_, x_))) return false;
      fold_again();
    } while (x_ + ferry_step_items <= last);
    return true;
  }

  [[gnu::always_inline]] bool run_border(index_t last) {
    if (ferry_border_lanes > 0 && last - x_ > thin_border)
      return run_piece<ferry_border>(least(ferry_border_lanes, last - x_), x_);
    worker_.border_items += last - x_ > thin_border;
    return run_piece<ferry_single>(1, x_);
  }

  cpu_worker& worker_;
  const index_t* limit_;
  index_t position_, width_, height_;
  std::byte *out_, *folds_;
  index_t row_ = 0; ///< the number of the row's first item
  index_t z_ = 0, y_ = 0, x_;
};

} // namespace

extern "C" index_t ferry_run(cpu_worker* worker, index_t first, index_t last) {
  const index_t next = row_runner(*worker, first).run(last);
  if (ferry_streams) ferry_fence_streams();
  return next;
}
