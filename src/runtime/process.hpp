// State and threads that last as long as the process, and survive `fork`.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <pthread.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): null without ThreadSanitizer
extern "C" __attribute__((weak, visibility("default"))) void __tsan_release(const void* address);
extern "C" __attribute__((weak, visibility("default"))) void __tsan_acquire(const void* address);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ferry::detail {

/// ThreadSanitizer cannot see this library's atomics. These tell it that a thread hands over, or takes over.
inline void note_release(const void* address) {
  if (__tsan_release) __tsan_release(address);
}
inline void note_acquire(const void* address) {
  if (__tsan_acquire) __tsan_acquire(address);
}

/// Guards loading and the lists of variants. `fork` takes it, so a child finds them whole.
std::recursive_mutex& process_mutex();

/// Guards the compiler. `fork` takes it second.
std::mutex& compiler_mutex();

/// Guards the register of arrays, and is held briefly. `fork` takes it last.
std::mutex& storage_mutex();

/// How many forks lie between the first process and this one.
unsigned fork_generation();

/// Before any static that exists now is destroyed, a driver's among them, `process_is_ending` will turn true
/// and arrays will come home.
void watch_for_exit();
bool process_is_ending();

/// Starts a detached thread that takes no asynchronous signal. Throws `device_error` if it cannot.
void start_thread(const char* name, std::function<void()> body);

/// The one `T`, made at first use and never destroyed. A forked child, which has none of its parent's
/// threads, makes its own.
template <class T>
T& per_process() {
  static constinit std::atomic<T*> instance{nullptr};
  if (T* ready = instance.load(std::memory_order_acquire)) return *ready;
  const std::lock_guard lock(process_mutex());
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { instance = nullptr; });
  if (!instance) instance = new T;
  return *instance;
}

} // namespace ferry::detail
