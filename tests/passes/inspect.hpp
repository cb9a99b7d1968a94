// Compiles kernels for any CPU without running them, and prints the result for FileCheck.
#pragma once

#include "common/compiler_interface.hpp"

#include <ferry/ferry.hpp>

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <string>

class inspector {
public:
  /// The arguments are the compiler library, an instruction set, and `ir` or `assembly`.
  inspector(int argc, char** argv) {
    using enum ferry::detail::instruction_set;
    void* library = argc == 4 ? dlopen(argv[1], RTLD_NOW) : nullptr;
    if (!library) throw std::runtime_error("usage: PROGRAM libferry-compiler.so TARGET ir|assembly");
    compiler_ =
        reinterpret_cast<decltype(&ferry::detail::ferry_compiler)>(dlsym(library, "ferry_compiler"))();
    const std::map<std::string, ferry::detail::instruction_set> sets{
        {"native", native}, {"avx512", avx512}, {"avx2", avx2}, {"sse", sse}, {"neon", neon}};
    target_ = sets.at(argv[2]);
    ir_ = std::string(argv[3]) == "ir";
  }

  /// Prints "kernel NAME", the compiler's notes, and the code.
  template <int Rank, class F>
  void show(const char* name, ferry::shape<Rank> extents, const F& f,
            ferry::detail::launch_facts facts = {}) const {
    facts.rank = Rank;
    ferry::detail::compile_request request{
        .code = ferry::detail::map_kernel<Rank, void>(name, extents, f).map.code,
        .closure = &f,
        .facts = facts,
        .cache_bytes = 32 << 20,
        .fix_short_rows = true,
        .target = target_,
        .find_export = [](const void*) { return ferry::detail::exported_function{}; },
        .assembly = true,
        .keep_ir = ir_};
    for (int axis = 0; axis < Rank; ++axis) request.extents.at(3 - Rank + axis) = extents[axis];
    ferry::detail::compile_result result;
    compiler_->compile(request, result);
    if (!result.error.empty()) throw std::runtime_error(result.ir + result.error);
    std::printf("kernel %s\n", name);
    for (const std::string& note : result.notes) std::printf("note: %s\n", note.c_str());
    std::printf("frame: %zu bytes\n%s\n", result.frame_size, (ir_ ? result.ir : result.code).c_str());
  }

private:
  const ferry::detail::compiler_interface* compiler_;
  ferry::detail::instruction_set target_;
  bool ir_;
};

/// Each test file defines this.
void show_kernels(const inspector& out);
