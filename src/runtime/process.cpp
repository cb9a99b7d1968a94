#include "runtime/process.hpp"

#include "runtime/coherence.hpp"

#include <ferry/error.hpp>

#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

namespace ferry::detail {
namespace {

std::recursive_mutex mutex;
constinit std::mutex for_compiler, for_storage;
constinit std::atomic<bool> ending{false};
constinit unsigned forks = 0;

// The child's thread has a new id, so it cannot unlock what its parent's locked.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] {
      mutex.lock();
      for_compiler.lock();
      for_storage.lock();
    },
    [] {
      for_storage.unlock();
      for_compiler.unlock();
      mutex.unlock();
    },
    [] {
      new (&for_storage) std::mutex;
      new (&for_compiler) std::mutex;
      new (&mutex) std::recursive_mutex;
      ++forks;
    });

} // namespace

std::recursive_mutex& process_mutex() { return mutex; }
std::mutex& compiler_mutex() { return for_compiler; }
std::mutex& storage_mutex() { return for_storage; }
unsigned fork_generation() { return forks; }

void watch_for_exit() {
  std::atexit([] {
    if (!ending.exchange(true)) evacuate_devices();
  });
}
bool process_is_ending() { return ending.load(std::memory_order_relaxed); }

void start_thread(const char* name, std::function<void()> body) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF}) sigdelset(&blocked, own);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  std::string failure;
  try {
    std::thread thread(std::move(body));
    pthread_setname_np(thread.native_handle(), name);
    thread.detach();
  } catch (const std::system_error& problem) {
    failure = problem.what();
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!failure.empty()) throw device_error("a thread could not be started: " + failure);
}

} // namespace ferry::detail
