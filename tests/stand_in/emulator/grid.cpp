#include "grid.hpp"

#include "failure.hpp"
#include "fiber.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <numeric>
#include <optional>
#include <sstream>
#include <tuple>

namespace stand_in {
namespace {

constexpr unsigned max_lanes = 64, polls_per_turn = 4;

/// Visits each number below a count once, in an order that jumps about.
class scrambled {
public:
  scrambled() = default;
  scrambled(unsigned count, unsigned seed)
      : count_(count), left_(count), at_((seed * 0x9e3779b1U + count / 2) % count), stride_(count * 0.618) {
    while (std::gcd(stride_, count_) != 1) ++stride_;
  }

  bool empty() const { return left_ == 0; }
  unsigned take() {
    --left_;
    at_ += stride_;
    return at_ -= at_ >= count_ ? count_ : 0;
  }

private:
  unsigned count_ = 0, left_ = 0, at_ = 0, stride_ = 0;
};

struct resident_group;

/// Runs threads one after another in a plain loop. Only when one must wait does another worker take over.
struct worker {
  explicit worker(void (*body)()) : stack(body) {}

  fiber stack;
  resident_group* group = nullptr;
  unsigned thread = 0, polls = 0;
  std::uint32_t value = 0, source_lane = 0; ///< of a shuffle
  std::uint64_t votes = 0;                  ///< its lanes whose values were not 0
};

/// The threads that wait at a barrier, or the lanes that wait at a shuffle.
struct meeting {
  std::uint32_t site = 0;
  std::vector<worker*> arrived;
};

struct alignas(region_alignment) aligned_bytes {
  std::byte bytes[region_alignment];
};

/// A group that has started.
struct resident_group {
  unsigned index = 0;
  unsigned live = 0; ///< threads that have yet to return
  meeting barrier;
  std::vector<meeting> warps;
  std::vector<std::vector<aligned_bytes>> shared; ///< for each variable
};

class scheduler;
__attribute__((tls_model("initial-exec"))) constinit thread_local scheduler* active = nullptr;

class scheduler {
public:
  explicit scheduler(const grid& work) : work(work), group_order_(work.groups, 0), started_(work.groups) {}

  void run() {
    while (!fault_) {
      if (!ready_.empty()) {
        resume(pop(ready_));
      } else if (!thread_order_.empty() || start_group()) {
        resume(idle_.empty() ? &workers_.emplace_back([] { active->run_threads(); }) : pop(idle_));
      } else if (!polling_.empty()) {
        ready_.swap(polling_);
      } else {
        return check_that_none_waits();
      }
    }
    throw failure(*fault_);
  }

  /// Abandons the grid.
  [[noreturn]] void fail(int code, const char* what, std::optional<address> at = {}) {
    record_fault(code, what, at);
    suspend();
    __builtin_unreachable();
  }

  void yield() {
    polling_.push_back(current);
    suspend();
  }

  /// The last of `count` to arrive calls `conclude`. They leave in reverse, so that both orders are tried.
  template <class Conclude>
  void meet(meeting& at, std::uint32_t site, unsigned count, Conclude conclude) {
    if (!at.arrived.empty() && at.site != site)
      fail(launch_failed, "divergence: threads wait at different barriers or shuffles");
    at.site = site;
    at.arrived.push_back(current);
    if (at.arrived.size() < count) return suspend();
    conclude();
    ready_.insert(ready_.end(), at.arrived.begin(), at.arrived.end() - 1);
    at.arrived.clear();
  }

  std::uint32_t exchange(std::uint32_t site, std::uint32_t value, unsigned source_lane) {
    worker& self = *current;
    self.value = value;
    self.source_lane = source_lane;
    const unsigned warp = self.thread >> std::countr_zero(work.lanes), first = warp * work.lanes;
    meeting& lanes = self.group->warps[warp];
    meet(lanes, site, std::min(work.lanes, work.group_size - first), [&] {
      std::uint32_t values[max_lanes];
      std::ranges::fill(values, 0x5b5b5b5b); // of lanes that a short warp lacks
      for (const worker* lane : lanes.arrived) values[lane->thread - first] = lane->value;
      std::uint64_t votes = 0;
      for (const worker* lane : lanes.arrived)
        votes |= std::uint64_t(lane->value != 0) << (lane->thread - first);
      for (worker* lane : lanes.arrived)
        std::tie(lane->value, lane->votes) = std::pair(values[lane->source_lane], votes);
    });
    return self.value;
  }

  const grid& work;
  worker* current = nullptr;

private:
  static worker* pop(std::vector<worker*>& from) {
    worker* last = from.back();
    from.pop_back();
    return last;
  }

  void resume(worker* next) {
    current = next;
    stand_in_switch(&place_, next->stack.place);
  }

  /// Goes straight to a worker that is ready, which halves the switches at a barrier.
  void suspend() {
    void** from = &current->stack.place;
    if (fault_ || ready_.empty()) return stand_in_switch(from, place_);
    current = pop(ready_);
    stand_in_switch(from, current->stack.place);
  }

  [[noreturn]] void run_threads() {
    for (worker& self = *current;; suspend()) {
      while (!thread_order_.empty()) {
        self.group = starting_;
        self.thread = thread_order_.take();
        self.polls = 0;
        work.code->run_thread(work.parameters.data());
        --self.group->live;
      }
      idle_.push_back(&self);
    }
  }

  /// The last place is kept for the lowest group that is left, so that higher ones cannot shut it out.
  bool start_group() {
    resident_group* place = std::ranges::find(residents_, 0U, &resident_group::live);
    while (lowest_left_ < work.groups && started_[lowest_left_]) ++lowest_left_;
    if (place == std::end(residents_) || lowest_left_ == work.groups) return false;
    unsigned index = lowest_left_;
    if (place + 1 != std::end(residents_)) {
      do index = group_order_.take();
      while (started_[index]);
    }
    started_[index] = true;
    place->index = index;
    place->live = work.group_size;
    place->warps.resize((work.group_size + work.lanes - 1) / work.lanes);
    place->shared.resize(work.code->shared.size());
    for (std::size_t k = 0; k < place->shared.size(); ++k) {
      const std::size_t size = work.code->shared[k].size;
      place->shared[k].resize(size / region_alignment + 1);
      fill_with_garbage(place->shared[k].front().bytes, size);
    }
    starting_ = place;
    thread_order_ = scrambled(work.group_size, index);
    return true;
  }

  void check_that_none_waits() const {
    for (const resident_group& group : residents_) {
      if (group.live == 0) continue;
      throw failure{launch_failed, "divergence: only some threads reach a barrier or shuffle, in group " +
                                       std::to_string(group.index) + " of " + work.code->name};
    }
  }

  void record_fault(int code, const char* what, std::optional<address> at) {
    std::ostringstream text;
    text << what;
    if (at) text << " 0x" << std::hex << *at << std::dec;
    text << ", in thread " << current->thread << " of group " << current->group->index << " of "
         << work.code->name;
    fault_ = failure{code, text.str()};
  }

  void* place_ = nullptr; ///< of `run`
  std::deque<worker> workers_;
  std::vector<worker*> ready_, polling_, idle_;
  resident_group residents_[4];
  resident_group* starting_ = nullptr;
  scrambled thread_order_, group_order_;
  std::vector<bool> started_;
  unsigned lowest_left_ = 0;
  std::optional<failure> fault_;
};

} // namespace

void run(const grid& work) {
  scheduler own(work);
  active = &own;
  own.run();
}

std::uint32_t hook::thread() { return active->current->thread; }
std::uint32_t hook::group() { return active->current->group->index; }

std::byte* hook::global(address at, std::uint64_t size, std::uint64_t alignment) {
  std::byte* bytes = translate(at, size, active->work.context);
  if (!bytes && size) {
    active->fail(illegal_address, region_near(at) ? "stray access at" : "access to the host address", at);
  }
  if (at & (alignment - 1) && size) active->fail(misaligned_address, "misaligned access at", at);
  return bytes;
}

std::byte* hook::shared(address at, std::uint64_t size, std::uint64_t alignment) {
  const std::vector<shared_variable>& variables = active->work.code->shared;
  const std::size_t k = at >> shared_offset_bits;
  if (size == 0) return nullptr;
  if (k >= variables.size() || at < variables[k].start || at + size > variables[k].start + variables[k].size)
    active->fail(illegal_address, "stray access to shared memory at", at);
  if (at & (alignment - 1)) active->fail(misaligned_address, "misaligned access to shared memory at", at);
  return reinterpret_cast<std::byte*>(active->current->group->shared[k].data()) + (at - variables[k].start);
}

void hook::poll() {
  if (++active->current->polls % polls_per_turn == 0) active->yield();
}

void hook::barrier(std::uint32_t site) {
  active->meet(active->current->group->barrier, site, active->work.group_size, [] {});
}

std::uint32_t hook::shuffle_down(std::uint32_t site, std::uint32_t mask, std::uint32_t value,
                                 std::uint32_t distance, std::uint32_t clamp) {
  if (mask != ~0U || clamp != 31) active->fail(launch_failed, "a shuffle that does not span the warp");
  const unsigned lane = thread() % 32, source = lane + distance % 32;
  return active->exchange(site, value, source < 32 ? source : lane);
}

std::uint32_t hook::shuffle(std::uint32_t site, std::uint32_t mask, std::uint32_t value, std::uint32_t lane,
                            std::uint32_t clamp) {
  if (mask != ~0U || clamp != 31) active->fail(launch_failed, "a shuffle that does not span the warp");
  return active->exchange(site, value, lane % 32);
}

std::uint64_t hook::ballot(std::uint32_t site, std::uint32_t vote) {
  active->exchange(site, vote, 0);
  return active->current->votes;
}

std::uint32_t hook::permute(std::uint32_t site, std::uint32_t lane_times_4, std::uint32_t value) {
  return active->exchange(site, value, lane_times_4 / 4 & (active->work.lanes - 1));
}

} // namespace stand_in
