#include "compiler/targets/cpu_code.hpp"

#include "common/memory_file.hpp"
#include "compiler/ir_tools.hpp"

#include <lld/Common/Driver.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/FileSystem.h>

#include <array>
#include <csignal>
#include <fcntl.h>
#include <future>

LLD_HAS_DRIVER(elf)

namespace ferry::compiler {
namespace {

/// The linker installs handlers for crashes and interrupts, which belong to the program.
class kept_signal_handlers {
public:
  kept_signal_handlers() {
    for (int number = 1; number < SIGSYS + 1; ++number) sigaction(number, nullptr, &handlers_[number]);
  }
  kept_signal_handlers(const kept_signal_handlers&) = delete;
  ~kept_signal_handlers() {
    for (int number = 1; number < SIGSYS + 1; ++number) sigaction(number, &handlers_[number], nullptr);
  }

private:
  std::array<struct sigaction, SIGSYS + 1> handlers_{};
};

/// Linking to libferry gives the code the runtime, and through it libm and the C++ library.
std::string link_shared_object(StringRef object, const char* runtime_path) {
  // The output is a pipe, since for a regular file the linker would need a folder that it can write.
  const detail::memory_file input(object);
  int ends[2]{};
  if (!input || pipe2(ends, O_CLOEXEC) != 0)
    throw internal_error(std::string("no file for the linker: ") + std::strerror(errno));
  const scope_exit close_reading([&] { close(ends[0]); });
  const std::string from = input.path(), to = "/proc/self/fd/" + std::to_string(ends[1]);
  std::string messages;
  raw_string_ostream errors(messages);
  const kept_signal_handlers kept;

  // The linker keeps memory for as long as its thread lives, and cannot run on one that has begun to exit.
  std::future<lld::Result> linked = std::async(std::launch::async, [&] {
    const scope_exit close_writing([&] { close(ends[1]); });
    return lld::lldMain({"ld.lld", "-shared", "--threads=1", "--eh-frame-hdr", "-znow", "-znorelro",
                         "-Bsymbolic", from.c_str(), runtime_path, "-o", to.c_str()},
                        errors, errors, {{lld::Gnu, &lld::elf::link}});
  });
  SmallString<0> image;
  consumeError(sys::fs::readNativeFileToEOF(ends[0], image));
  if (linked.get().retCode != 0) throw internal_error("linking failed: " + messages);
  return std::string(image);
}

} // namespace

void set_cpu_attributes(kernel& k) {
  // The user's own intrinsics need their instructions, even where FERRY_CPU asks for fewer.
  const bool uses_intrinsics = any_of(*k.module, [](const Function& function) {
    return function.isTargetIntrinsic() && !function.getName().starts_with("llvm.x86.sse.");
  });
  for (Function& function : *k.module) {
    if (function.isDeclaration()) continue;
    for (const char* name :
         {"target-cpu", "target-features", "tune-cpu", "min-legal-vector-width", "no-builtins"})
      function.removeFnAttr(name);
    if (uses_intrinsics) function.addFnAttr("target-features", host_features());
    function.addFnAttr("prefer-vector-width", std::to_string(k.target.vector_bits));
    function.setUWTableKind(UWTableKind::Async);
  }
}

void emit_cpu_code(kernel& k) {
  set_cpu_attributes(k);
  if (k.request.keep_ir) raw_string_ostream(k.result.ir) << *k.module;
  // The loader binds the host's symbols. They become weak only now, since LLVM would allow for their being
  // null.
  for (GlobalValue& symbol : k.module->global_values()) {
    if (!host_slot(symbol)) continue;
    if (auto* copied = dyn_cast<GlobalVariable>(&symbol)) copied->setInitializer(nullptr);
    symbol.setLinkage(GlobalValue::ExternalWeakLinkage);
    symbol.setDSOLocal(false);
    if (auto* function = dyn_cast<Function>(&symbol)) function->addFnAttr(Attribute::NonLazyBind); // no PLT
  }
  std::string problems;
  if (raw_string_ostream report(problems); verifyModule(*k.module, &report))
    throw internal_error("invalid IR: " + problems);

  SmallString<0> code;
  raw_svector_ostream out(code);
  legacy::PassManager passes;
  k.target.machine->addPassesToEmitFile(
      passes, out, nullptr, k.request.assembly ? CodeGenFileType::AssemblyFile : CodeGenFileType::ObjectFile);
  passes.run(*k.module);
  k.throw_if_diagnosed();
  k.result.code = k.request.assembly ? std::string(code) : link_shared_object(code, k.request.runtime_path);
}

} // namespace ferry::compiler
