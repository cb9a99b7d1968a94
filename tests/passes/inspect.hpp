// Compiles kernels for any CPU without running them, and prints the result for FileCheck.
#pragma once

#include "common/compiler_interface.hpp"

#include <ferry/ferry.hpp>

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <string>

class plain_view final : public ferry::detail::launch_view {
public:
  plain_view(const ferry::detail::stage& code, const void* closure)
      : captures_(code.captures), closure_(closure) {}

  ferry::detail::region region_of(std::uint32_t capture) const override {
    return ferry::detail::region_of(captures_, capture, closure_);
  }
  std::optional<std::uint64_t> read(const ferry::detail::field& place,
                                    const void* const* symbols) const override {
    return read_field(place, captures_, closure_, symbols);
  }
  ferry::detail::exported_function find_export(const void*) const override { return {}; }
  bool is_in_array(std::uintptr_t) const override { return false; }

private:
  const ferry::detail::capture* captures_;
  const void* closure_;
};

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
    compile(name, ferry::detail::map_kernel<Rank, void>(name, extents, f).map.code, &f, extents, facts);
  }

  /// The same for 64 groups of `size` items.
  template <class F>
  void show_groups(const char* name, std::uint16_t size, const F& f) const {
    compile(name, ferry::detail::bind_stage<&ferry::detail::group_stage<1, const F>>(f).code, &f,
            ferry::shape(64 * size), {.grouped = true, .group_size = {1, 1, size}});
  }

private:
  template <int Rank>
  void compile(const char* name, const ferry::detail::stage* code, const void* closure,
               ferry::shape<Rank> extents, const ferry::detail::launch_facts& facts) const {
    const plain_view view(*code, closure);
    ferry::detail::compile_request request{
        .code = code,
        .view = &view,
        .group_size = {1, 1, std::max<ferry::index_t>(facts.group_size[2], 1)},
        .facts = facts,
        .cache_bytes = 32 << 20,
        .fix_short_rows = true,
        .target = target_,

        .assembly = true,
        .keep_ir = ir_};
    for (int axis = 0; axis < Rank; ++axis) request.extents.at(3 - Rank + axis) = extents[axis];
    ferry::detail::compile_result result;
    compiler_->compile(request, result);
    if (!result.error.empty()) throw std::runtime_error(result.ir + result.error);
    std::printf("kernel %s\n", name);
    for (const auto& [where, text] : result.notes)
      std::printf("note: %s%s%s\n", where.c_str(), where.empty() ? "" : ": ", text.c_str());
    std::printf("frame: %zu bytes\n%s\n", result.frame_size, (ir_ ? result.ir : result.code).c_str());
  }

  const ferry::detail::compiler_interface* compiler_;
  ferry::detail::instruction_set target_;
  bool ir_;
};

/// Each test file defines this.
void show_kernels(const inspector& out);
