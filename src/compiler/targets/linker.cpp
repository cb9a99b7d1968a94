#include "compiler/targets/linker.hpp"

#include "common/memory_file.hpp"
#include "compiler/kernel.hpp"

#include <lld/Common/Driver.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>

#include <fcntl.h>
#include <future>

LLD_HAS_DRIVER(elf)

namespace ferry::compiler {
namespace {

using cleanup = std::pair<void (*)(void*), void*>;

/// The destructors of the thread-local objects that the linker has made on this thread.
thread_local std::vector<cleanup>* cleanups = nullptr;

std::string link(StringRef object, std::vector<const char*> arguments) {
  // The output is a pipe, since for a regular file the linker would need a folder that it can write.
  const detail::memory_file input(object);
  int ends[2]{};
  if (!input || pipe2(ends, O_CLOEXEC) != 0)
    throw internal_error(std::string("no file for the linker: ") + std::strerror(errno));
  const scope_exit close_reading([&] { close(ends[0]); });
  const std::string from = input.path(), to = "/proc/self/fd/" + std::to_string(ends[1]);
  arguments.insert(arguments.begin(), {"ld.lld", "-shared", "--threads=1", from.c_str(), "-o", to.c_str()});
  std::string messages;
  raw_string_ostream errors(messages);

  // The linker keeps memory for as long as its thread lives, and cannot run on one that has begun to exit.
  std::future<lld::Result> linked = std::async(std::launch::async, [&] {
    std::vector<cleanup> own;
    cleanups = &own;
    const scope_exit finish([&] {
      close(ends[1]);
      for (const auto& [destroy, object] : reverse(own)) destroy(object);
    });
    return lld::lldMain(arguments, errors, errors, {{lld::Gnu, &lld::elf::link}});
  });
  SmallString<0> image;
  consumeError(sys::fs::readNativeFileToEOF(ends[0], image));
  if (linked.get().retCode != 0) throw internal_error("linking failed: " + messages);
  return std::string(image);
}

} // namespace

std::string link_shared_object(StringRef object, const char* runtime_path) {
  return link(object, {"--eh-frame-hdr", "-znow", "-znorelro", "-Bsymbolic", runtime_path});
}

std::string link_code_object(StringRef object) { return link(object, {"--no-undefined"}); }

} // namespace ferry::compiler

/// Takes the place of the C++ library's within this library. That one takes the dynamic linker's lock, which
/// the launching thread holds when it is in a static constructor that `dlopen` runs.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __cxa_thread_atexit(void (*destroy)(void*), void* object, void*) noexcept {
  if (ferry::compiler::cleanups) ferry::compiler::cleanups->emplace_back(destroy, object);
  return 0;
}
