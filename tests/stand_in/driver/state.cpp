#include "state.hpp"

#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <sstream>

namespace stand_in {
namespace {

struct planned_failure {
  std::string symbol;
  int calls_left; ///< 0 for every call, and below once it has happened
  int code;
};

thread_local const char* current_call = "";

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<planned_failure>& planned_failures() {
  static auto& planned = *[] {
    auto* list = new std::vector<planned_failure>;
    for (const std::string& one : split(setting("STAND_IN_FAIL"), ',')) {
      const auto fields = split(one, ':');
      require(fields.size() == 3, "STAND_IN_FAIL must be a list of symbol:nth:code");
      list->push_back({fields[0], std::stoi(fields[1]), std::stoi(fields[2])});
    }
    return list;
  }();
  return planned;
}

int run_call(const char* symbol, needs level, bool is_wait, const std::function<void()>& body) {
  if (driver().unusable && level != needs::nothing) {
    current_call = symbol;
    require(!is_hip || driver().unusable != deinitialized, "HIP is called after its own clean-up at exit");
    return driver().unusable;
  }
  const std::lock_guard lock(driver().mutex);
  current_call = symbol;
  require(level == needs::nothing || driver().initialized, "the driver is not initialized");
  const int of_any = count_call("*"), of_this = count_call(symbol), planned = of_this ? of_this : of_any;
  if (planned && !is_wait) return planned;
  try {
    if (level == needs::context) {
      require(current_context() != 0, "the thread has no current context");
      if (const int error = context_at(current_context()).lasting_error) return error;
    }
    body();
    return planned;
  } catch (const failure& failed) {
    if (!failed.text.empty()) report(failed.text);
    return failed.code;
  }
}

} // namespace

state& driver() {
  static state& only = *[] {
    auto* made = new state;
    const std::string listed = is_hip ? setting("STAND_IN_HIP_DEVICES", "gfx942:sramecc+:xnack-")
                                      : setting("STAND_IN_CUDA_DEVICES", "sm_90");
    const std::size_t memory = std::stoull(setting("STAND_IN_MEMORY", "17179869184"));
    if (listed != "none")
      for (const std::string& architecture : split(listed, ','))
        made->devices.push_back({architecture, memory});
    return made;
  }();
  return only;
}

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

int enter(const char* symbol, needs level, const std::function<void()>& body) {
  return run_call(symbol, level, false, body);
}

int enter_wait(const char* symbol, const std::function<void()>& body) {
  return run_call(symbol, needs::context, true, body);
}

int count_call(const char* symbol) {
  ++driver().counts[symbol];
  int code = success;
  for (planned_failure& planned : planned_failures()) {
    if (planned.symbol != symbol || planned.calls_left < 0) continue;
    if (planned.calls_left <= 1) code = planned.code;
    if (planned.calls_left > 0) planned.calls_left = planned.calls_left == 1 ? -1 : planned.calls_left - 1;
  }
  return code;
}

void report(const std::string& text) { std::fprintf(stderr, "stand-in driver: %s\n", text.c_str()); }

void require(bool kept, const char* breach) {
  if (kept) return;
  report(std::string(current_call) + ": " + breach);
  std::abort();
}

device& device_at(int ordinal) {
  require(ordinal >= 0 && ordinal < std::ssize(driver().devices), "there is no such device");
  return driver().devices[ordinal];
}

int make_context(int ordinal) {
  device_at(ordinal);
  driver().contexts.push_back({ordinal});
  return ++driver().counts["contexts"];
}

int primary_context(int ordinal) {
  int& primary = device_at(ordinal).primary_context;
  if (!primary) primary = make_context(ordinal);
  return primary;
}

context& context_at(int number) {
  require(number > 0 && number <= std::ssize(driver().contexts), "there is no such context");
  return driver().contexts[number - 1];
}

STAND_IN_CALL(cuInit, hipInit)(unsigned flags) {
  return enter(__func__, needs::nothing, [&] {
    require(flags == 0, "the flags must be 0");
    if (driver().devices.empty()) throw failure{no_device};
    if (driver().initialized) return;
    driver().initialized = true;
    std::atexit([] { driver().unusable = deinitialized; });
    pthread_atfork(nullptr, nullptr, [] { driver().unusable = not_initialized; });
  });
}

STAND_IN_CALL(cuDeviceGetCount, hipGetDeviceCount)(int* count) {
  return enter(__func__, needs::init, [&] { *count = driver().devices.size(); });
}

} // namespace stand_in

void stand_in_fail(const char* symbol, int nth, int code) {
  const std::lock_guard lock(stand_in::driver().mutex);
  if (symbol)
    stand_in::planned_failures().push_back({symbol, nth, code});
  else
    stand_in::planned_failures().clear();
}

std::int64_t stand_in_count(const char* what) {
  const std::lock_guard lock(stand_in::driver().mutex);
  return stand_in::driver().counts[what];
}
