#include "runtime/continuations.hpp"

#include "runtime/compiler_library.hpp"
#include "runtime/loader.hpp"
#include "runtime/process.hpp"

#include <dlfcn.h>

namespace ferry::detail {

resume_function continuations::after(std::int32_t resume_number,
                                     std::chrono::nanoseconds& compile_time) const {
  if (!ready_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(process_mutex());
    if (!ready_) {
      const compile_result made =
          compile_continuation(variant_.name.c_str(), variant_.compiled.continuation, host_backend().info());
      void* library = load_shared_object(made.code, variant_.compiled.symbols);
      after_exit_ = reinterpret_cast<resume_function>(dlsym(library, "ferry_resume_exit"));
      after_safepoint_ = reinterpret_cast<resume_function>(dlsym(library, "ferry_resume_safepoint"));
      ready_ = true;
      compile_time = made.compile_time;
    }
  }
  return resume_number > 0 ? after_exit_ : after_safepoint_;
}

} // namespace ferry::detail
