// The compiler: a function from a stage and the facts of a launch to code and its metadata.
#include "compiler/gpu/gpu_code.hpp"
#include "compiler/gpu/host_only.hpp"
#include "compiler/groups/calls.hpp"
#include "compiler/groups/cpu_groups.hpp"
#include "compiler/groups/host_waits.hpp"
#include "compiler/groups/settle.hpp"
#include "compiler/ir_tools.hpp"
#include "compiler/passes/atomics.hpp"
#include "compiler/passes/captures.hpp"
#include "compiler/passes/checks.hpp"
#include "compiler/passes/exits.hpp"
#include "compiler/passes/gains.hpp"
#include "compiler/passes/handles.hpp"
#include "compiler/passes/inline.hpp"
#include "compiler/passes/link.hpp"
#include "compiler/passes/loops.hpp"
#include "compiler/passes/numbers.hpp"
#include "compiler/passes/races.hpp"
#include "compiler/passes/reach.hpp"
#include "compiler/passes/safepoints.hpp"
#include "compiler/passes/scalars.hpp"
#include "compiler/targets/cpu_code.hpp"
#include "compiler/targets/cpu_driver.hpp"
#include "compiler/targets/line_tables.hpp"

#include <llvm/Bitcode/BitcodeWriter.h>

#include <llvm/Transforms/Utils/Cloning.h>

namespace ferry::compiler {
namespace {

/// Moves the continuations, and all that they call, to `result.continuation`.
void set_continuations_aside(kernel& k) {
  const auto is_continuation = [](const Function& function) {
    return function.getName().starts_with("ferry_resume_");
  };
  if (none_of(*k.module, is_continuation)) return;
  for (Function* function : to_vector(make_pointer_range(make_filter_range(*k.module, is_continuation))))
    wait_in_host_code(k, *function, function->getName() == "ferry_resume_exit" ? 1 : -1);
  k.passes.run(*k.module, "globaldce");
  ValueToValueMapTy values;
  const std::unique_ptr<Module> copy = CloneModule(
      *k.module, values, [&](const GlobalValue* symbol) { return symbol != k.item && symbol != k.combine; });
  settle_line_tables(*copy, k.request.code->name);
  raw_string_ostream out(k.result.continuation);
  WriteBitcodeToFile(*copy, out);
  for (Function& function : *k.module)
    if (is_continuation(function)) function.deleteBody();
}

/// The passes that all devices share: the item as one function, with no host code unless it is `on_host`.
void prepare_item(kernel& k) {
  k.result.bounded = true;
  const bool grouped = k.request.facts.grouped;
  link_stage(k);
  if (grouped) prepare_groups(k);
  simplify_guards(k);
  insert_checks(k);
  make_bit_writes_atomic(k);
  recognize_float_atomics(k);
  settle_numbers(k);
  set_cpu_attributes(k);
  inline_callees(k);
  if (grouped) lower_group_calls(k);
  borrow_handles(k);
  settle_reaches(k);
  k.passes.run(*k.item, "loop(loop-rotate),simplifycfg");
  reject_plain_races(k);
  if (k.request.gpu) mark_host_only(k);
  split_at_exits(k);
  if (k.result.on_host) return;

  k.passes.run(*k.item, "sroa,early-cse,simplifycfg");
  split_short_vectors(k, *k.item);
  bind_captures(k);
  if (k.request.optimize) simplify_loops(k, *k.item);
  if (grouped) settle_groups(k);
  split_short_vectors(k, *k.item);
  find_gains(k);
  insert_safepoints(k);
  set_continuations_aside(k);
}

void compile_stage(kernel& k) {
  prepare_item(k);
  if (k.request.gpu) {
    if (!k.result.on_host) emit_gpu_code(k);
    return;
  }
  if (k.result.on_host) {
    k.result.bounded = k.result.doubtful = false;
    k.result.guards.exceeds_cache = k.request.result_bytes > k.request.cache_bytes;
    k.passes.run(*k.module, "globaldce");
    insert_host_polls(k);
  }
  if (k.request.facts.grouped)
    build_group_driver(k);
  else
    build_cpu_driver(k, make_versions(k));
  emit_cpu_code(k);
}

void compile_continuation(kernel& k, const std::string& bitcode) {
  k.module = read_module(k, bitcode);
  k.passes.run(*k.module, "globaldce");
  insert_host_polls(k);

  if (k.request.optimize) k.passes.run(*k.module, "default<O2>");
  emit_cpu_code(k);
}

struct fatal_error : internal_error {
  using internal_error::internal_error;
};

/// The program's exception types never meet the compiler's.
template <class Pipeline>
void report_errors(const compile_request& request, compile_result& result, Pipeline pipeline) noexcept {
  // LLVM would end the process, as for an instruction that the target lacks.
  const ScopedFatalErrorHandler handler([](void*, const char* reason, bool) { throw fatal_error(reason); });
  std::unique_ptr<kernel> k;
  try {
    k = std::make_unique<kernel>(request, result);
    pipeline(*k);
  } catch (const fatal_error& problem) {
    result.error = problem.what();
    std::ignore = k.release(); // it is half changed
  } catch (const std::exception& problem) {
    result.error = problem.what();
  }
}

constexpr detail::compiler_interface interface{
    [](const compile_request& request, compile_result& result) {
      report_errors(request, result, compile_stage);
    },
    [](const compile_request& request, const std::string& bitcode, compile_result& result) {
      report_errors(request, result, [&](kernel& k) { compile_continuation(k, bitcode); });
    }};

} // namespace
} // namespace ferry::compiler

const ferry::detail::compiler_interface* ferry::detail::ferry_compiler() { return &compiler::interface; }

/// Stands in for the functions that CMakeLists.txt names.
extern "C" int ferry_do_nothing() { return 0; }
