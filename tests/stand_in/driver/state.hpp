// What the stand-in knows, and the checks that each call starts with.
#pragma once

#include "control.hpp"
#include "emulator/failure.hpp"

#include <cfenv>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

/// Starts the definition of a call that both drivers have. Its result is a `CUresult` or `hipError_t`.
#ifdef STAND_IN_HIP
#define STAND_IN_CALL(cuda, hip) STAND_IN_EXPORT int hip // NOLINT(readability-identifier-naming)
#else
#define STAND_IN_CALL(cuda, hip) STAND_IN_EXPORT int cuda // NOLINT(readability-identifier-naming)
#endif

namespace stand_in {

#ifdef STAND_IN_HIP
inline constexpr int hip_version = STAND_IN_HIP;
#else
inline constexpr int hip_version = 0;
#endif
inline constexpr bool is_hip = hip_version != 0;

inline constexpr int max_group = 1024, compute_units = 4;

/// Of a context, stream, event, module or function. Drivers use pointers, which are passed alike.
using handle = std::uintptr_t;

struct device {
  std::string architecture;
  std::size_t memory = 0, used = 0;
  int primary_context = 0; ///< 0 until it is retained

  unsigned lanes() const { return architecture.starts_with("gfx9") ? 64 : 32; }
  std::string name() const { return "Stand-in " + architecture.substr(0, architecture.find(':')); }
};

struct context {
  int ordinal;
  int lasting_error = success;
};

/// How far the calling thread must have come.
enum class needs { nothing, init, context };

struct state {
  std::mutex mutex; ///< held during each call, but not while work runs
  std::vector<device> devices;
  std::deque<context> contexts; ///< the first is number 1
  std::map<std::string, std::int64_t, std::less<>> counts;
  handle last_handle = 0x1000;
  bool initialized = false;
  int unusable = success; ///< the result of every call, after `exit` or `fork`
};

state& driver();

/// An environment variable.
std::string setting(const char* name, const char* otherwise = "");

/// Runs the body of the call `symbol`, and turns its `failure` into a result.
int enter(const char* symbol, needs level, const std::function<void()>& body);

/// The same for a wait, which runs its work even if a test has asked for its failure.
int enter_wait(const char* symbol, const std::function<void()>& body);

/// Counts one more of `symbol`, and returns the failure that a test has asked for, or `success`.
int count_call(const char* symbol);

/// Aborts, naming the current call, unless the caller has kept to the protocol.
void require(bool kept, const char* breach);

void report(const std::string& text);

device& device_at(int ordinal);
int make_context(int ordinal);
int primary_context(int ordinal);
context& context_at(int number);

/// The calling thread's context, or 0. Each vendor has its own way to choose it.
int current_context();
inline device& current_device() { return device_at(context_at(current_context()).ordinal); }

/// The live objects of one kind, each of which belongs to a context. `name` is what they are counted as.
template <class Object>
class handle_table {
public:
  explicit handle_table(const char* name) : name_(name) {}

  handle add(Object object) {
    ++driver().counts[name_];
    entries_.emplace(driver().last_handle += 16, entry{current_context(), std::move(object)});
    return driver().last_handle;
  }

  Object& operator[](handle key) {
    const auto found = entries_.find(key);
    require(found != entries_.end(), "the handle is null, destroyed or of another kind");
    require(found->second.context == current_context(), "the handle belongs to another context or device");
    return found->second.object;
  }

  /// Those of the current context.
  std::vector<Object> all() const {
    std::vector<Object> found;
    for (const auto& [key, held] : entries_)
      if (held.context == current_context()) found.push_back(held.object);
    return found;
  }

  void remove(handle key) {
    (*this)[key];
    entries_.erase(key);
    --driver().counts[name_];
  }

private:
  struct entry {
    int context;
    Object object;
  };

  const char* name_;
  std::map<handle, entry> entries_;
};

/// Lets other threads call the driver, and hides the caller's floating-point mode, as a device would.
class on_device {
public:
  on_device() {
    driver().mutex.unlock();
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  on_device(const on_device&) = delete;
  ~on_device() {
    std::fesetenv(&callers_);
    driver().mutex.lock();
  }

private:
  std::fenv_t callers_;
};

} // namespace stand_in
