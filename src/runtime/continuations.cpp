#include "runtime/continuations.hpp"

#include "runtime/compiler_library.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/process.hpp"
#include "runtime/stored_variants.hpp"
#include "runtime/trace.hpp"

namespace ferry::detail {
namespace {

std::string code_of(const variant& source) {
  if (!source.compiled.continuation_code.empty()) return source.compiled.continuation_code;
  const std::string key = continuation_key(source.compiled.continuation);
  for (const disk_cache::entry& stored : disk_cache::read(key)) {
    disk_cache::mark_used(stored);
    return stored.payload;
  }
  const std::string code =
      compile_continuation(request_for(host_backend().info()), source.name, source.compiled.continuation);
  disk_cache::write(key, "continuation", code);
  return code;
}

} // namespace

bool continuations::exist() const {
  return !variant_.compiled.continuation.empty() || !variant_.compiled.continuation_code.empty();
}

void continuations::load() const {
  const std::lock_guard lock(process_mutex());
  if (ready_) return;
  const std::string code = code_of(variant_);
  const trace_span span(activity::set_up, "loading a continuation", "cpu", code.size());
  const shared_object& library = library_.emplace(code, variant_.name, variant_.compiled);
  after_exit_ = reinterpret_cast<resume_function>(library.find("ferry_resume_exit"));
  after_safepoint_ = reinterpret_cast<resume_function>(library.find("ferry_resume_safepoint"));
  ready_ = true;
}

} // namespace ferry::detail
