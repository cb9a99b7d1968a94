#include "compiler/targets/cpu_target.hpp"

#include "compiler/targets/machine.hpp"

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>
#include <llvm/TargetParser/X86TargetParser.h>

namespace ferry::compiler {
namespace {

using detail::instruction_set;

constexpr const char *x86_triple = "x86_64-pc-linux-gnu", *arm_triple = "aarch64-unknown-linux-gnu";

std::unique_ptr<TargetMachine> make_cpu_machine(instruction_set wanted, bool portable = false) {
  Triple triple(sys::getProcessTriple());
  StringRef cpu = sys::getHostCPUName();
  std::string features;
  if (wanted == instruction_set::native) {
    features = host_features();
  } else if (wanted == instruction_set::neon) {
    triple = Triple(arm_triple);
    cpu = "generic";
  } else {
    triple = Triple(x86_triple);
    cpu = wanted == instruction_set::avx512                        ? "x86-64-v4"
          : wanted == instruction_set::avx2                        ? "x86-64-v3"
          : portable || sys::getHostCPUFeatures().lookup("sse4.2") ? "x86-64-v2"
                                                                   : "x86-64";
  }
  return make_machine(triple, cpu, features);
}

std::unique_ptr<TargetMachine> make_named_machine(StringRef name) {
  for (const auto [set, known] : enumerate(detail::instruction_set_names))
    if (name == StringRef(known)) return make_cpu_machine(static_cast<instruction_set>(set));
  if (X86::parseArchX86(name, /*Only64Bit=*/true) != X86::CK_None)
    return make_machine(Triple(x86_triple), name, "");
  if (AArch64::parseCpu(name)) return make_machine(Triple(arm_triple), name, "");
  throw internal_error(
      "'" + name.str() +
      "' is not a CPU. Use native, avx512, avx2, sse, neon, or a name that clang takes, such as znver4");
}

} // namespace

std::string host_features() {
  SubtargetFeatures features;
  for (const auto& [feature, on] : sys::getHostCPUFeatures()) features.AddFeature(feature, on);
  return features.getString();
}

cpu_target::cpu_target(instruction_set wanted, StringRef processor, bool portable)
    : machine(processor.empty() ? make_cpu_machine(wanted) : make_named_machine(processor)) {
  const auto has = [&](StringRef features) { return machine->getMCSubtargetInfo()->checkFeatures(features); };
  can_stream = machine->getTargetTriple().isX86();
  if (!can_stream)
    std::tie(set, name, vector_bits, vector_registers) = std::tuple(neon, "neon", 128, 32);
  else if (has("+avx512bw,+avx512dq,+avx512vl"))
    std::tie(set, name, vector_bits, vector_registers) = std::tuple(avx512, "avx512", 512, 32);
  else if (has("+avx2,+fma"))
    std::tie(set, name, vector_bits, vector_registers) = std::tuple(avx2, "avx2", 256, 16);
  else
    std::tie(set, name, vector_bits, vector_registers) = std::tuple(sse, "sse", 128, 16);
  if (portable) machine = make_cpu_machine(set, true);
  has_fma = set == neon || has("+fma");
}

} // namespace ferry::compiler
