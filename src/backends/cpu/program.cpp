#include "backends/cpu/program.hpp"

#include "backends/cpu/loader.hpp"
#include "runtime/compiler_library.hpp"
#include "runtime/process.hpp"

#include <dlfcn.h>

namespace ferry::detail::cpu {

cpu_program::cpu_program(const variant& compiled)
    : run(reinterpret_cast<run_function>(
          dlsym(load_shared_object(compiled.compiled.code, compiled.compiled.symbols), "ferry_run"))),
      variant_(compiled) {}

resume_function cpu_program::continuation(std::int32_t resume_number) const {
  if (!continuations_ready_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(process_mutex());
    if (!continuations_ready_) {
      const compile_result made = compile_continuation(variant_.name.c_str(), variant_.compiled.continuation,
                                                       variant_.device->info());
      void* library = load_shared_object(made.code, variant_.compiled.symbols);
      after_exit_ = reinterpret_cast<resume_function>(dlsym(library, "ferry_resume_exit"));
      after_safepoint_ = reinterpret_cast<resume_function>(dlsym(library, "ferry_resume_safepoint"));
      continuations_ready_ = true;
      speed_contest.add_time(-made.compile_time); // it is part of some launch's time
    }
  }
  return resume_number > 0 ? after_exit_ : after_safepoint_;
}

} // namespace ferry::detail::cpu
