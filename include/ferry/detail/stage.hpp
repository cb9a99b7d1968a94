// What the plugin embeds in an object file, and the runtime reads.
#pragma once

#include <ferry/detail/export.hpp>
#include <ferry/shape.hpp>

namespace ferry::detail {

/// Bitcode, and the addresses of the host symbols that it names.
struct embedded_module {
  const char* bitcode;
  std::uint64_t size;
  const void* const* symbols;
  std::uint64_t symbol_count;
};

/// The functions of one file that others can reach. Function `k` is at `functions[k]` on the host.
struct embedded_exports {
  embedded_module module;
  const void* const* functions;
  std::uint64_t function_count;
  std::uint64_t hash; ///< of the bitcode
};

enum class capture_kind : std::uint32_t {
  closure,   ///< the callable itself, always capture 0
  reference, ///< a pointer to an object of `size` bytes: a reference or `this`
  array,     ///< a ferry::array of rank `count` with elements of `size` bytes
  vector,    ///< a pointer to the first element and, `count` words on, one past the last
  span,      ///< a pointer and a length; just the pointer, where `count` gives the length
  constant,  ///< a ferry::constant of `size` bytes
  function,  ///< a pointer to a function, also the one inside a std::function
  text,      ///< the pointer of a std::string_view, whose length is the word before it
  global, ///< a variable of `size` bytes that the stage names; it has no parent, and `offset` is its address
};

/// Something that a closure holds, at `offset` in the memory that capture `parent` refers to.
struct capture {
  const char* name;
  capture_kind kind;
  std::uint32_t parent;
  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t count;
  std::uint64_t lambda; ///< nonzero if it refers to a lambda, whose members no outside pointer can reach
};

/// One function of a kernel: `void(Closure&, const void* in, void* out, index_t z, index_t y, index_t x)`.
struct stage {
  embedded_module module;
  std::uint64_t hash; ///< of the bitcode and the captures
  const char* name;   ///< file:line of the callable
  const capture* captures;
  std::uint64_t capture_count;
  void* variants; ///< the runtime's, null until the first launch
};

/// A launch in the source, for tools that read a program's file.
struct listed_kernel {
  const stage *map, *combine;
  std::uint64_t rank, result_size, result_alignment, stateless_combine, grouped;
};

extern "C" {
/// The plugin replaces each call by a `listed_kernel` in the file. `combine` is null but in a reduction.
void ferry_list_kernel(void (*map)(), void (*combine)(), std::uint64_t rank, std::uint64_t result_size,
                       std::uint64_t result_alignment, std::uint64_t stateless_combine,
                       std::uint64_t grouped) noexcept;

/// The plugin replaces each call by the address of the function's stage.
stage* ferry_stage_needs_the_clang_plugin(void (*function)()) noexcept;

// The plugin calls these when a file is loaded and unloaded.
FERRY_API void ferry_register_exports(const embedded_exports* exports) noexcept;
FERRY_API void ferry_unregister_exports(const embedded_exports* exports) noexcept;
FERRY_API void ferry_unload_stages(stage* const* until_null) noexcept;
}

} // namespace ferry::detail
