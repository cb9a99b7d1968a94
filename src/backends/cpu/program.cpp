#include "backends/cpu/program.hpp"

#include "runtime/loader.hpp"

#include <dlfcn.h>

namespace ferry::detail::cpu {

cpu_program::cpu_program(const variant& compiled)
    : run(reinterpret_cast<run_function>(
          dlsym(load_shared_object(compiled.compiled.code, compiled.compiled.symbols), "ferry_run"))),
      continuations_(compiled) {}

resume_function cpu_program::continuation(std::int32_t resume_number) const {
  std::chrono::nanoseconds compile_time{};
  const resume_function found = continuations_.after(resume_number, compile_time);
  if (compile_time.count() > 0) speed_contest.add_time(-compile_time); // it is part of some launch's time
  return found;
}

} // namespace ferry::detail::cpu
