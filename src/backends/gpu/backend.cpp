#include "backends/gpu/backend.hpp"

#include "backends/cpu/machine.hpp"
#include "backends/cpu/scratch.hpp"
#include "backends/gpu/grids.hpp"
#include "runtime/coherence.hpp"
#include "runtime/counters.hpp"
#include "runtime/groups.hpp"
#include "runtime/interrupter.hpp"
#include "runtime/item.hpp"
#include "runtime/process.hpp"
#include "runtime/scope.hpp"
#include "runtime/settings.hpp"
#include "runtime/trace.hpp"
#include "runtime/variants.hpp"

namespace ferry::detail::gpu {
namespace {

using outcome = exit_point::outcome;

constexpr unsigned max_doublings_of_skips = 6;

/// Counts a launch that moves to the CPU, and reports it unless `noticed`. Returns false.
bool report_move(const gpu_context& device, const exit_point& why, std::atomic<bool>& noticed) {
  const std::string text = why.where + ": the launch moves from " + device.id + " to the CPU: " + why.cause;
  if (const strictness strict = current_settings().strict; strict != strictness::off)
    throw device_error(text + (strict == strictness::all ? " (FERRY_STRICT=all)" : " (FERRY_STRICT=1)"));
  if (!noticed.exchange(true)) log_line(text);
  ++totals.host_fallbacks;
  return false;
}

/// While it lives, a cancel of the launch reaches its running kernel.
class cancel_relay {
public:
  cancel_relay(launch_signal& signal, gpu_stream& stream) : signal_(signal), stream_(stream) {
    signal.relay_cancel([&stream] { stream.set_cancelled(true); });
  }
  cancel_relay(const cancel_relay&) = delete;
  ~cancel_relay() {
    signal_.relay_cancel({});
    stream_.set_cancelled(false);
  }

private:
  launch_signal& signal_;
  gpu_stream& stream_;
};

class launcher {
public:
  launcher(gpu_context& device, const stage_use& use, const variant& chosen)
      : device_(device), use_(use), launch_(use.launch), compiled_(chosen.compiled),
        program_(static_cast<const gpu_program&>(*chosen.loaded)),
        frame_(frame_header + compiled_.frame_size + sizeof(std::uint32_t)) {}

  /// Returns false if the CPU must run the launch.
  bool run() {
    if (compiled_.on_host) return move_to_cpu(compiled_.exits.front());
    if (launch_.facts.interruptible && !compiled_.bounded && !device_.driver.describe().live_flags)
      return move_to_cpu({program_.source.name,
                          "a long loop under a timeout or a stop token, which the device cannot stop"});
    if (unsigned skips = program_.launches_to_skip; skips > 0) {
      program_.launches_to_skip.compare_exchange_strong(skips, skips - 1);
      return move_to_cpu(exit_of(program_.last_exit));
    }
    // After a cancel, nothing would tell which elements were written.
    verdict found = attempt(!launch_.facts.interruptible);
    if (found == verdict::try_again) found = attempt(false);
    if (found == verdict::split_memory)
      return move_to_cpu({program_.source.name, "memory of which only a part is borrowed"});
    if (found == verdict::gave_up) return give_up();
    if (program_.times_given_up.load(std::memory_order_relaxed) > 0) program_.times_given_up = 0;
    if (found == verdict::failed) finish_failing_item();
    return true;
  }

private:
  enum class verdict { ended, failed, gave_up, try_again, split_memory };

  const exit_point& exit_of(std::int32_t resume_number) const { return compiled_.exits[resume_number - 1]; }

  verdict attempt(bool may_skip) {
    try {
      const std::shared_lock beside_others(device_.launches);
      return attempt_now(may_skip);
    } catch (const device_full&) {
      if (started_) throw;
    }
    const std::unique_lock alone(device_.launches);
    try {
      return attempt_now(may_skip);
    } catch (const device_full& problem) {
      throw device_error(program_.source.name + ": " + problem.what());
    }
  }

  verdict attempt_now(bool may_skip) {
    binding memory(program_, use_, device_);
    if (!memory.possible()) return verdict::split_memory;
    const channel_lease line(device_);
    grid_runner grids(program_, launch_, memory, *line);
    try {
      started_ = false;
      memory.send(*line, may_skip);
      started_ = true;
      std::optional<cancel_relay> relay;
      std::optional<interrupter> watch;
      if (launch_.facts.interruptible) {
        relay.emplace(launch_.signal, *line->stream);
        watch.emplace(launch_.signal, launch_.chosen);
      }
      stopped_ = grids.run(frame_.data());
      watch.reset();
      return conclude(memory, *line);
    } catch (...) {
      line.abandon();
      memory.distrust(device_);
      throw;
    }
  }

  verdict conclude(binding& memory, channel& line) {
    if (!stopped_ || stopped_->by == stop::cause::cancel) {
      if (stopped_) line.stream->finish(); // it may have come before any grid
      memory.keep(line, !stopped_);
      return verdict::ended;
    }
    const outcome ends = exit_of(stopped_->resume_number).ends;
    const bool gave_up = stopped_->by == stop::cause::combine || ends == outcome::goes_on;
    if (gave_up || memory.skipped()) {
      memory.undo(line);
      return gave_up ? verdict::gave_up : verdict::try_again;
    }
    memory.keep(line, false);
    if (ends == outcome::fails) memory.bring_arrays_home();
    return verdict::failed;
  }

  bool give_up() const {
    const stop at = stopped_.value_or(stop{});
    const exit_point& exit = exit_of(at.resume_number);
    if (exit.ends != outcome::goes_on)
      return false; // the operation of a reduction fails, as the CPU will show
    if (current_settings().logs(topic::exits))
      log_line(exit.where + ": " +
               (at.by == stop::cause::item ? "work item " + host_item{launch_, use_.bound, at.item}.position()
                                           : "the operation") +
               " exits to the host: " + exit.cause);
    program_.last_exit = at.resume_number;
    if (current_settings().strict == strictness::off)
      program_.launches_to_skip = (1U << std::min(program_.times_given_up++, max_doublings_of_skips)) - 1;
    return move_to_cpu(exit);
  }

  bool move_to_cpu(const exit_point& why) const { return report_move(device_, why, program_.noticed); }

  /// Runs the rest of the lowest failing item, which records its failure.
  void finish_failing_item() const {
    const stop at = stopped_.value_or(stop{});
    if (const exit_point& exit = exit_of(at.resume_number); exit.ends == outcome::diverges)
      return launch_.signal.fail(at.item,
                                 divergence_error(launch_, at.item, compiled_.groups.points[exit.point - 1]));
    const bound_stage stage{const_cast<detail::stage*>(program_.source.code), use_.bound.closure};
    if (exit_of(at.resume_number).ends == outcome::fails)
      bring_captures_home(*stage.code, stage.closure, compiled_);

    struct call {
      resume_function resume;
      std::byte* frame;
    } rest{program_.source.host_code.after(at.resume_number), frame_.data()};

    std::optional<interrupter> watch;
    if (launch_.facts.interruptible) watch.emplace(launch_.signal, launch_.chosen);
    const cpu::ieee_mode mode;
    const options* outer = std::exchange(scope_options(), &launch_.chosen);
    host_item item{launch_, stage, at.item};
    const trace_span span(activity::resume, program_.source.name.c_str(), "cpu");
    run_on_host(
        item,
        [](void* context) { static_cast<call*>(context)->resume(static_cast<call*>(context)->frame, 0); },
        &rest);
    scope_options() = outer;
    ++totals.items_resumed;
  }

  gpu_context& device_;
  const stage_use& use_;
  const command& launch_;
  const compile_result& compiled_;
  const gpu_program& program_;
  cpu::scratch<512> frame_;
  std::optional<stop> stopped_;
  bool started_ = false; ///< items may have run
};

} // namespace

gpu_backend::gpu_backend(gpu_device& driver, device_kind kind, const std::string& id, holder_set holder)
    : context_(driver, id, holder),
      info_{.id = id,
            .name = driver.describe().name,
            .kind = kind,
            .memory = driver.describe().memory,
            .max_allocation = driver.describe().max_allocation,
            .cache_bytes = std::numeric_limits<index_t>::max(),
            .compute_units = driver.describe().compute_units,
            .vector_bits = 32 * driver.describe().lanes,
            .gpu = &driver.describe().spec,
            .max_group = std::min(driver.describe().spec.max_group, max_group_size),
            .max_shared_bytes = driver.describe().spec.max_shared_bytes - reserved_shared_bytes,
            .lanes = driver.describe().lanes > 1 ? driver.describe().lanes : emulated_lanes} {}

std::unique_ptr<program> gpu_backend::load(const variant& compiled) try {
  return std::make_unique<gpu_program>(compiled, context_);
} catch (const device_error& problem) {
  throw device_error(compiled.name + ": " + problem.what());
}

bool gpu_backend::fits(const variant& candidate, const stage_use& use) const {
  return gpu_guards_hold(candidate, use);
}

bool gpu_backend::run(command& ready) {
  const kernel& work = ready.work;
  // Once drivers have begun to destroy their statics, a static destructor's launch goes to the CPU.
  if (process_is_ending()) return false;
  if (static constinit std::atomic<bool> noticed{false}; !context_.usable())
    return report_move(context_, {work.map.code->name, "a forked process, in which the driver does not work"},
                       noticed);

  const joint_closure joint{work.map.closure, work.combine.closure};
  launch_facts facts = ready.facts;
  facts.combine = work.combine.code;
  stage_use use{ready,
                {work.map.code, facts.combine ? &joint : work.map.closure},
                ready.extents,
                facts,
                ready.result_bytes()};
  const variant_choice choice(*this, use, ready.compiled);
  if (const gpu_module* code = static_cast<const gpu_program&>(*(*choice).loaded).module.get();
      code && !work.extents)
    if (const int resident = context_.driver.resident_groups(*code, static_cast<int>(ready.items_of_group())))
      set_automatic_groups(ready, index_t(resident) * info_.compute_units);
  return choice.run([&] { return launcher(context_, use, *choice).run(); });
}

} // namespace ferry::detail::gpu
