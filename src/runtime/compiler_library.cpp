#include "runtime/compiler_library.hpp"

#include "runtime/libraries.hpp"
#include "runtime/process.hpp"
#include "runtime/settings.hpp"
#include "runtime/trace.hpp"

#include <ferry/error.hpp>

#include <cfenv>
#include <chrono>

namespace ferry::detail {
namespace {

constinit std::atomic<const compiler_interface*> compiler{nullptr};

template <class Call>
compile_result run_compiler(const std::string& subject, const compile_request& request,
                            const std::string& target_name, Call call) {
  if (const std::string problem = load_compiler(); !problem.empty())
    throw device_error(subject + ": the kernel is not precompiled for " + target_name +
                       ", and Ferry's compiler could not be loaded: " + problem);
  const std::lock_guard lock(compiler_mutex());
  const trace_span span(activity::compile, subject.c_str(), target_name);

  // Constant folding uses the host's arithmetic, and must neither see nor change the caller's mode.
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  const auto start = std::chrono::steady_clock::now();
  compile_result result;
  call(*compiler, result);
  result.compile_time = std::chrono::steady_clock::now() - start;
  std::fesetenv(&callers);

  if (request.keep_ir) log_line(subject + ": IR\n" + std::exchange(result.ir, {}));
  if (!result.error.empty())
    throw device_error(subject + ": the kernel could not be compiled: " + result.error);
  log_variant(subject, result,
              "compiled for " + target_name + " in " +
                  std::to_string(std::chrono::ceil<std::chrono::milliseconds>(result.compile_time).count()) +
                  " ms");
  return result;
}

} // namespace

std::string load_compiler() {
  std::string problem;
  if (compiler) return problem;
  const trace_span span(activity::set_up, "loading the compiler");
  if (void* entry = load_entry("compiler", "ferry_compiler", problem))
    compiler = reinterpret_cast<decltype(&ferry_compiler)>(entry)();
  return problem;
}

compile_request request_for(const device_info& device) {
  const settings& chosen = current_settings();
  return {.cache_bytes = device.cache_bytes,
          .target = device.target,
          .gpu = device.gpu,
          .simd = chosen.allows(feature::simd),
          .optimize = chosen.allows(feature::optimize),
          .runtime_path = runtime_path(),
          .keep_ir = chosen.logs(topic::ir),
          .embed_ir = chosen.embed_ir};
}

compile_result compile(const compile_request& request, const std::string& target_name) {
  return run_compiler(
      request.code->name, request, target_name,
      [&](const compiler_interface& with, compile_result& result) { with.compile(request, result); });
}

std::string compile_continuation(const compile_request& request, const std::string& kernel_name,
                                 const std::string& bitcode) {
  return run_compiler(kernel_name + " (continuation)", request, "cpu",
                      [&](const compiler_interface& with, compile_result& result) {
                        with.compile_continuation(request, bitcode, result);
                      })
      .code;
}

void log_variant(const std::string& name, const compile_result& compiled, const std::string& event) {
  if (!current_settings().logs(topic::compile)) return;
  const std::size_t values = compiled.specialized.size();
  std::string text = name + (compiled.rival ? " (scalar rival)" : "") + ": " + event;
  if (values > 0)
    text += ", specialized for " + std::to_string(values) + (values == 1 ? " value" : " values");
  for (const remark& note : compiled.notes)
    text += "\nferry:   " + note.where + (note.where.empty() ? "" : ": ") + note.text;
  log_line(text);
}

} // namespace ferry::detail
