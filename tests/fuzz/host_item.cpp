#include "host_item.hpp"

#include <ucontext.h>
#include <utility>

namespace fuzz {
namespace {

constexpr std::size_t stack_bytes = 1 << 17;

ucontext_t scheduler;

/// For the fiber that is about to start.
struct {
  void (*item)(const void*, host_group&, int);
  const void* state;
  host_group* group;
  int me;
} starting;

} // namespace

struct host_group::fiber {
  ucontext_t context{};
  std::size_t requests = 0;
  bool returned = false;
};

host_group::host_group(int count) : offered_(count) {
  static std::vector<std::unique_ptr<char[]>> stacks;
  for (std::size_t me = 0; me < offered_.size(); ++me) {
    if (me == stacks.size()) stacks.push_back(std::make_unique_for_overwrite<char[]>(stack_bytes));
    ucontext_t& context = fibers_.emplace_back(std::make_unique<fiber>())->context;
    getcontext(&context);
    context.uc_stack.ss_sp = stacks[me].get();
    context.uc_stack.ss_size = stack_bytes;
    context.uc_link = &scheduler;
    makecontext(&context, start, 0);
  }
}

void host_group::start() {
  const auto [item, state, group, me] = starting;
  item(state, *group, me);
  group->fibers_[me]->returned = true;
  group->offered_[me].reset();
}

void host_group::run(int count, void (*item)(const void*, host_group&, int), const void* state) {
  host_group group(count);
  for (bool some_wait = true; std::exchange(some_wait, false);)
    for (int me = 0; me < count; ++me) {
      fiber& next = *group.fibers_[me];
      starting = {item, state, &group, me};
      if (!next.returned) swapcontext(&scheduler, &next.context);
      some_wait |= !next.returned;
    }
}

void host_group::barrier(int me) { swapcontext(&fibers_[me]->context, &scheduler); }

host_group::values host_group::gather(int me, std::uint64_t value) {
  offered_[me] = value;
  barrier(me);
  values all = offered_;
  barrier(me);
  return all;
}

void* host_group::memory(int me, std::size_t bytes) {
  const std::size_t request = fibers_[me]->requests++;
  if (request == memories_.size()) memories_.emplace_back(bytes / sizeof(std::uint64_t) + 1);
  return memories_[request].data();
}

} // namespace fuzz
