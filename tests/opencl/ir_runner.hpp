// Runs portable IR through the OpenCL emitters.
#pragma once

#include "back_end.hpp"

#include <llvm/IR/Module.h>

#include <functional>

namespace opencl_test {

/// `text` may use the primitives and intrinsics without declaring them. Its entry is `@entry`, and its
/// attributes `#0` give groups of `group_size`.
std::unique_ptr<llvm::Module> parse(const std::string& text, unsigned group_size = 1);

std::string emit(const std::string& text, const gpu_spec& spec, unsigned group_size = 1);

struct grid {
  unsigned groups = 1, group_size = 1;
  std::vector<std::uint64_t> words{};
  std::string prelude{}; ///< of the OpenCL C
};

/// Runs an entry whose one pointer is to a copy of `memory`, in each format that the device takes, and
/// checks the SPIR-V even if it takes none. Calls `check` after each run, with the results in `memory`.
void run_on_bytes(const std::string& text, const grid& shape, std::span<std::byte> memory,
                  const std::function<void()>& check);

template <class T, class Check>
void run(const std::string& text, const grid& shape, T& memory, Check check) {
  run_on_bytes(text, shape, std::as_writable_bytes(std::span(memory)), check);
}

} // namespace opencl_test
