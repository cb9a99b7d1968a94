#include "runtime/compiler_library.hpp"

#include "runtime/exports.hpp"
#include "runtime/libraries.hpp"
#include "runtime/settings.hpp"
#include "runtime/storage.hpp"

#include <ferry/error.hpp>

#include <cfenv>
#include <chrono>

namespace ferry::detail {
namespace {

const compiler_interface& compiler() {
  static const compiler_interface* loaded = nullptr;
  if (loaded) return *loaded;
  std::string problem;
  void* entry = load_entry("compiler", "ferry_compiler", problem);
  if (!entry) throw device_error("Ferry's compiler could not be loaded: " + problem);
  loaded = reinterpret_cast<decltype(&ferry_compiler)>(entry)();
  return *loaded;
}

void aim(compile_request& request, const device_info& device) {
  request.target = device.target;
  request.gpu = device.gpu;
  request.cache_bytes = device.cache_bytes;
  request.find_export = find_export;
  request.is_in_array = [](std::uintptr_t address) { return storage_behind(address) != nullptr; };
}

template <class Call>
compile_result run_compiler(const std::string& subject, compile_request& request,
                            const std::string& target_name, Call call) {
  const settings& chosen = current_settings();
  request.simd = chosen.allows(feature::simd);
  request.optimize = chosen.allows(feature::optimize);
  request.keep_ir = chosen.logs(topic::ir);
  request.embed_ir = chosen.embed_ir;
  request.runtime_path = runtime_path();

  // Constant folding uses the host's arithmetic, and must neither see nor change the caller's mode.
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  const auto start = std::chrono::steady_clock::now();
  compile_result result;
  call(compiler(), result);
  result.compile_time = std::chrono::steady_clock::now() - start;
  std::fesetenv(&callers);

  if (request.keep_ir) log_line(subject + ": IR\n" + result.ir);
  if (!result.error.empty())
    throw device_error(subject + ": the kernel could not be compiled: " + result.error);
  if (chosen.logs(topic::compile)) {
    log_line(subject + ": compiled for " + target_name + " in " +
             std::to_string(std::chrono::ceil<std::chrono::milliseconds>(result.compile_time).count()) +
             " ms");
    for (const std::string& note : result.notes) log_line("  " + note);
  }
  return result;
}

compile_result compile_stage(compile_request& request, const std::string& target_name) {
  return run_compiler(
      request.code->name + std::string(request.rival ? " (scalar rival)" : ""), request, target_name,
      [&](const compiler_interface& with, compile_result& result) { with.compile(request, result); });
}

} // namespace

compile_result compile(compile_request request, const device_info& device) {
  aim(request, device);
  return compile_stage(request, device.id);
}

compile_result compile_offline(compile_request request) { return compile_stage(request, "a file"); }

compile_result compile_continuation(const char* kernel_name, const std::string& bitcode,
                                    const device_info& device) {
  compile_request request;
  aim(request, device);
  return run_compiler(std::string(kernel_name) + " (continuation)", request, device.id,
                      [&](const compiler_interface& with, compile_result& result) {
                        with.compile_continuation(request, bitcode, result);
                      });
}

} // namespace ferry::detail
