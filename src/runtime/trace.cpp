#include "runtime/trace.hpp"

#include "common/open_file.hpp"
#include "runtime/process.hpp"
#include "runtime/settings.hpp"

#include <ferry/error.hpp>

#include <nlohmann/json.hpp>

#include <cstring>
#include <filesystem>

namespace ferry::detail {
namespace {

/// Each event overwrites this and adds it again, so the file is whole however the process ends.
constexpr std::string_view ending = "\n]}\n";

/// Opens and locks the file for each event. A program may close any descriptor and reuse its number, and
/// other processes may write to the same file.
struct trace_file {
  explicit trace_file(const std::string& name) : path(std::filesystem::absolute(name)) {}

  bool add(const std::string& text, bool is_first = false) {
    const std::lock_guard lock(mutex);
    const open_file file(open(path.c_str(), O_WRONLY | O_CLOEXEC | (is_first ? O_CREAT : 0), 0666));
    if (!file) return false;
    std::ignore = lockf(file.descriptor(), F_LOCK, 0); // one process needs no lock
    return (is_first ? ftruncate(file.descriptor(), 0) == 0
                     : lseek(file.descriptor(), -off_t(ending.size()), SEEK_END) >= 0) &&
           file.write(text + std::string(ending));
  }

  const std::filesystem::path path;
  std::mutex mutex;
  const unsigned generation = fork_generation();
};

constinit trace_file* trace = nullptr;

std::string text_of(const nlohmann::json& event) {
  return event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Arrays come before the first launch, which is what reads the settings and reports a bad one.
[[maybe_unused]] const bool opens_early = [] {
  try {
    return std::getenv("FERRY_TRACE") && !current_settings().trace_file.empty();
  } catch (const error&) {
    return false;
  }
}();

} // namespace

constinit std::atomic<bool> trace_is_open{false};

void open_trace(const std::string& file) {
  std::string path = file;
  if (const std::size_t at = path.rfind("%p"); at != std::string::npos)
    path.replace(at, 2, std::to_string(getpid()));
  auto opened = std::make_unique<trace_file>(path);
  const nlohmann::json process{{"ph", "M"},
                               {"name", "process_name"},
                               {"pid", getpid()},
                               {"args", {{"name", program_invocation_short_name}}}};
  if (!opened->add("{\"traceEvents\":[\n" + text_of(process), true))
    throw usage_error("FERRY_TRACE: " + path + " cannot be written: " + std::strerror(errno));
  trace = opened.release();
  trace_is_open = true;
}

void add_to_trace(activity kind, std::string_view name, std::string_view device, std::size_t bytes,
                  std::chrono::steady_clock::time_point start, std::chrono::nanoseconds length) noexcept try {
  if (trace->generation != fork_generation()) return;
  constexpr const char* categories[] = {"set-up", "compile", "allocate", "copy", "kernel", "resume", "free"};
  using microseconds = std::chrono::duration<double, std::micro>;
  nlohmann::json event{{"ph", "X"},
                       {"cat", categories[static_cast<int>(kind)]},
                       {"name", name},
                       {"pid", getpid()},
                       {"tid", gettid()},
                       {"ts", microseconds(start.time_since_epoch()).count()},
                       {"dur", microseconds(length).count()}};
  if (!device.empty()) event["args"]["device"] = device;
  if (bytes > 0) event["args"]["bytes"] = bytes;
  if (!trace->add(",\n" + text_of(event)) && trace_is_open.exchange(false))
    log_line(std::string("FERRY_TRACE: the trace ends here: ") + std::strerror(errno));
} catch (const std::exception&) {
  trace_is_open = false;
}

} // namespace ferry::detail
