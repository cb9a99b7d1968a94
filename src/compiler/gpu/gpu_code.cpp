#include "compiler/gpu/gpu_code.hpp"

#include "compiler/gpu/addresses.hpp"
#include "compiler/gpu/entries.hpp"
#include "compiler/gpu/portable_ir.hpp"
#include "compiler/gpu/strides.hpp"
#include "compiler/gpu/tables.hpp"
#include "compiler/groups/gpu_meetings.hpp"
#include "compiler/passes/exits.hpp"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Verifier.h>

namespace ferry::compiler {
namespace {

/// A reduction's item is its map or its operation, by the `count` parameter. Makes a function of each.
void separate_combine(kernel& k) {
  k.combine = copy_function(*k.item, "combine");
  for (Function* part : {k.item, k.combine}) {
    Argument* combining = argument(*part, parameter::count);
    combining->replaceAllUsesWith(ConstantInt::get(combining->getType(), part == k.combine));
    k.passes.run(*part, "sccp,simplifycfg,sroa,instcombine<no-verify-fixpoint>,adce,simplifycfg");
  }
}

/// LLVM's own inference looks only a few operands deep.
void raise_alignment(optimizer& passes, Function& entry) {
  ScalarEvolution& evolution = passes.fresh_analyses().getResult<ScalarEvolutionAnalysis>(entry);
  for (Instruction& access : instructions(entry)) {
    if (!isa<LoadInst, StoreInst>(access) ||
        !is_contained({global_space, shared_space, constant_space}, getLoadStoreAddressSpace(&access)))
      continue;
    const unsigned zeros = evolution.getMinTrailingZeros(evolution.getSCEV(address_of(access)));
    const Align known(std::uint64_t(1) << std::min(zeros, Log2_64(detail::gpu_alignment)));
    setLoadStoreAlignment(&access, std::max(getLoadStoreAlignment(&access), known));
  }
}

void optimize(kernel& k, const gpu_layout& layout, optimizer& passes) {
  passes.run(*k.module, k.request.optimize ? "default<O2>" : "always-inline,cgscc(inline),function(sroa)");
  for (Function& entry : *k.module) {
    if (!entry.hasFnAttribute(group_size_attribute)) continue;
    passes.run(entry, "infer-address-spaces");
    // A driver does not vectorize a loop that has vectors in it already.
    if (!k.request.optimize || layout.walks || (k.request.facts.grouped && k.request.gpu->is_cpu)) continue;
    raise_alignment(passes, entry);
    passes.run(entry, "load-store-vectorizer,dce");
  }
}

void lower(kernel& k) {
  const gpu_target target(*k.request.gpu);
  k.result.frame_size = std::max(k.result.frame_size, sizeof(std::int32_t));
  root_table roots(k);
  choose_tables(k, roots);
  if (k.request.facts.combine) separate_combine(k);
  if (!k.request.facts.grouped) find_coverage(k, roots);
  const gpu_layout layout = lay_out_threads(k, target, roots);
  note_checks(k, layout.step ? *layout.step : *k.item);
  for (Function* version : {k.item, k.combine, layout.step, layout.bounds}) {
    if (!version) continue;
    read_invariants(k, *version);
    place_accesses(k, roots, *version);
  }
  lower_meetings(k, target.lanes);
  build_entries(k, layout);
  target.lower(k);

  std::string problems;
  if (raw_string_ostream report(problems); verifyModule(*k.module, &report))
    throw internal_error("invalid IR: " + problems);
  optimizer passes(*target.machine, k.request.keep_ir, /*vectorizes=*/false);
  optimize(k, layout, passes);
  if (k.request.keep_ir) raw_string_ostream(k.result.ir) << *k.module;
  k.result.code = target.emit(k, passes);

  const detail::gpu_code& code = k.result.gpu;
  for (const auto [root, is_constant] : code.tables)
    if (const gpu_root& table = code.roots[root]; is_constant)
      k.note((table.from == gpu_root::source::capture && *k.request.code->captures[table.of].name
                  ? "'" + std::string(k.request.code->captures[table.of].name) + "'"
                  : "a table") +
             " is in constant memory");
  if (k.request.facts.grouped)
    return k.note(Twine(k.result.groups.shared_bytes) + " bytes of shared memory a group");
  k.note(std::to_string(code.group_size) +
         (code.group_size == 1 ? " thread a group, " : " threads a group, ") + std::to_string(code.run) +
         (code.run == 1 ? " item a thread" : " items a thread") +
         (code.run > 1 && !code.aligned ? ", with rows that do not start on 16 bytes" : ""));
}

} // namespace

void emit_gpu_code(kernel& k) try { lower(k); } catch (const beyond_device& cause) {
  k.result.on_host = true;
  k.result.exits = {{k.request.code->name, cause.what()}};
  k.note(std::string("runs on the CPU: ") + cause.what());
}

} // namespace ferry::compiler
