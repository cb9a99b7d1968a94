#include "runtime/background.hpp"

#include "runtime/compiler_library.hpp"
#include "runtime/process.hpp"
#include "runtime/settings.hpp"
#include "runtime/stored_variants.hpp"

#include <ferry/error.hpp>

#include <thread>

namespace ferry::detail {
namespace {

using namespace std::chrono_literals;

struct background {
  std::atomic<bool> busy{false};
};

/// A program that is hot for little longer than a compilation would else start the same one in every run.
void finish_before_exit() {
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  while (per_process<background>().busy && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(200us);
}

void report(const std::exception& problem) {
  if (current_settings().logs(topic::compile)) log_line(problem.what());
}

} // namespace

struct pending_variant::work {
  work(const variant& model, const stage_use& use) : launch(model, use) {}

  launch_snapshot launch;
  std::optional<compile_result> result;
  std::atomic<bool> done{false};
  const unsigned generation = fork_generation();
};

std::unique_ptr<pending_variant> pending_variant::start(const variant& model, const stage_use& use,
                                                        const std::vector<field>& specialized, bool rival) {
  std::atomic<bool>& busy = per_process<background>().busy;
  if (busy || process_is_ending()) return nullptr;
  auto made = std::make_unique<pending_variant>();
  made->key = cache_key(model, use, rival);
  made->blank_ = std::make_unique<variant>(*model.device, use);
  const std::shared_ptr<work> job = made->work_ = std::make_shared<work>(model, use);
  compile_request& request = job->launch.request;
  request.specialized.insert(request.specialized.end(), specialized.begin(), specialized.end());
  request.rival = rival;
  // On this thread, since a fork must not find it half loaded.
  if (job->done = !load_compiler().empty(); job->done) return made;
  if (busy.exchange(true)) return nullptr;
  [[maybe_unused]] static const bool waits =
      current_settings().allows(feature::cache) && std::atexit(finish_before_exit) == 0;
  try {
    start_thread("ferry compiler", [job, &busy, key = made->key, target = model.device->info().id] {
      try {
        store_variant(key, job->result.emplace(compile(job->launch.request, target)));
      } catch (const std::exception& problem) {
        report(problem);
      }
      busy = false;
      job->done = true;
      job->done.notify_all();
    });
  } catch (const device_error& problem) {
    report(problem);
    busy = false;
    job->done = true;
  }
  return made;
}

bool pending_variant::is_done() const { return work_->done || work_->generation != fork_generation(); }
void pending_variant::wait() const { work_->done.wait(false); }

std::unique_ptr<variant> pending_variant::take() try {
  if (!work_->done || !work_->result) return nullptr;
  blank_->compiled = std::move(*work_->result);
  const std::lock_guard lock(process_mutex());
  blank_->load();
  return std::move(blank_);
} catch (const device_error& problem) {
  report(problem);
  return nullptr;
}

} // namespace ferry::detail
