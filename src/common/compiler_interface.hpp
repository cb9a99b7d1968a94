// The one function that the compiler library exports, and its types. No LLVM type crosses it.
#pragma once

#include "common/cpu_abi.hpp"
#include "common/gpu_code.hpp"
#include "common/gpu_spec.hpp"
#include "common/groups.hpp"
#include "common/race_kind.hpp"
#include "common/regions.hpp"

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace ferry::detail {

enum class instruction_set { native, avx512, avx2, sse, neon };
inline constexpr std::string_view instruction_set_names[] = {"native", "avx512", "avx2", "sse", "neon"};

/// What is known of a launch before looking at its captures. Each combination is a variant of its own.
struct launch_facts {
  int rank = 1; ///< after folding
  /// The extents of the last axes, last first, if they are too short for a vector; or 0. Compiled code sees
  /// them as part of the axis before.
  std::array<std::uint8_t, 2> folded{};
  bool checked = true;
  bool fast_math = false;
  bool interruptible = false; ///< has a timeout or a stop token
  bool small = true;          ///< every extent is below `small_limit`
  bool roomy = true;          ///< large enough that its middle shows what an interior looks like
  bool wide_borders = false;  ///< an earlier launch ran many items outside the interior

  bool arrays_travel = false; ///< on the CPU: some array of this process has left the host

  bool grouped = false;
  /// z, y, x. If it is not 0, it is compiled in, and so are the sizes of shared memory.
  std::array<std::uint16_t, 3> group_size{};

  /// The operation of a reduction that is compiled into the stage that feeds it. On the CPU it has no state.
  /// On a GPU the closure is a `joint_closure`.
  const stage* combine = nullptr;

  bool operator==(const launch_facts&) const = default;
};

/// An externally visible function of a loaded file.
struct exported_function {
  const embedded_module* module = nullptr;
  std::uint64_t index = 0;
  std::uint64_t hash = 0; ///< of the module
};

/// What the compiler takes an integer to be, where no launch shows it.
inline constexpr index_t sample_size = 1024;

/// For a capture that no launch shows: small, aligned, and apart from all others.
inline region made_up_region(std::uint32_t capture) {
  return {std::bit_cast<const std::byte*>(std::uint64_t(capture + 1) << 32), sample_size, sample_size};
}

/// What the compiler may ask of the launch that wants a variant, and of its program.
class launch_view {
public:
  virtual region region_of(std::uint32_t capture) const = 0;

  /// Nothing if the value is unknown. Then the variant must serve any.
  virtual std::optional<std::uint64_t> read(const field& place, const void* const* symbols) const = 0;
  virtual exported_function find_export(const void* address) const = 0;
  virtual bool is_in_array(std::uintptr_t address) const = 0;

protected:
  ~launch_view() = default;
};

struct compile_request {
  const stage* code = nullptr;
  const launch_view* view = nullptr;
  std::array<index_t, 3> extents{1, 1, 1};    ///< z, y, x
  std::array<index_t, 3> group_size{1, 1, 1}; ///< at this launch
  launch_facts facts{};
  std::size_t result_size = 0; ///< of each item's value, if the stage gives one
  std::size_t result_alignment = 1;
  index_t result_bytes = 0; ///< of the array that receives the values; 0 for a reduction's scratch space
  index_t cache_bytes = 0;
  bool fix_short_rows = false;      ///< compile in the length of arrays' short rows
  std::vector<field> specialized{}; ///< compile in these too
  bool rival = false;               ///< make the scalar code that a `doubtful` variant is timed against
  instruction_set target = instruction_set::native;
  std::string processor{};       ///< if not empty, a name of `target`'s or one of LLVM's, which replaces it
  bool portable = false;         ///< for other machines, of which only the instruction set is known
  bool misaligned = false;       ///< on a GPU, assume no alignment
  const gpu_spec* gpu = nullptr; ///< null for the CPU
  bool simd = true;
  bool optimize = true;

  const char* runtime_path = nullptr; ///< libferry, which compiled code links to
  bool assembly = false;              ///< give assembly text in place of a shared object
  bool keep_ir = false;
  bool embed_ir = false; ///< in PTX and in AMD's code objects
};

/// A place where an item may leave the compiled body.
struct exit_point {
  enum class outcome {
    goes_on,
    fails,       ///< the item cannot complete
    fails_check, ///< and nothing runs but the report
    diverges     ///< on a GPU: the item waits at `point`, and others wait elsewhere
  };
  std::string where;
  std::string cause;
  outcome ends = outcome::goes_on;
  std::uint32_t point = 0;

  bool operator==(const exit_point&) const = default;
};

/// What a launch on the CPU must bring home first.
struct memory_use {
  std::vector<std::uint32_t> written; ///< captures, among the guards' `used`
  bool reads_anything = true, writes_anything = true;
};

/// How the host's symbols were numbered, so that another process can find its own.
struct link_record {
  /// Symbols that come from one place, and their numbers.
  struct step {
    enum class source {
      stage,
      combine,
      file,   ///< the one that exports symbol `of`
      capture ///< `of`, which is a pointer to a function
    };
    source from;
    std::uint32_t of;
    std::vector<std::uint32_t> slots;
  };
  struct body {
    std::uint32_t slot;
    std::uint64_t hash, index; ///< as in `exported_function`
  };
  std::vector<step> steps;
  std::vector<body> bodies;
  std::vector<std::uint32_t> bodiless; ///< functions whose IR was looked for
};

/// A field that the variant reads once for each launch.
struct parameter_field {
  /// Whether code would be better for knowing its value.
  enum class gain { none, if_small, always };
  field place;
  gain known = gain::none;
};

/// Something about the code, for FERRY_LOG=compile and `ferry explain`.
struct remark {
  std::string where; ///< "file:line", or empty for the whole kernel
  std::string text;

  bool operator==(const remark&) const = default;
};

/// The runtime stores all members but the pointers.
struct compile_result {
  std::string error;                ///< if not empty, nothing else is valid
  std::string name;                 ///< the stage's
  std::string code;                 ///< a shared object, or what a GPU's driver loads
  std::string continuation;         ///< bitcode for `compile_continuation`; empty if nothing suspends
  std::vector<const void*> symbols; ///< what each undefined `ferry.host.K` stands for
  std::string continuation_code;    ///< in its place, in a precompiled variant
  link_record links;
  std::vector<parameter_field> parameters;
  std::vector<field> specialized;                   ///< as requested
  bool rival = false;                               ///< likewise
  instruction_set target = instruction_set::native; ///< what the request's came to
  memory_guards guards;
  memory_use use;
  gpu_code gpu;
  group_code groups;
  std::vector<exit_point> exits; ///< resume number K is `exits[K - 1]`

  std::size_t frame_size = 0; ///< per item
  std::size_t frame_capacity = cpu_frame_capacity;
  int lanes = 1;              ///< of one vector
  int step = 1;               ///< neighbouring items that run together
  int rows = 1;               ///< rows that run together
  int folded_levels = 0;      ///< of the reduction tree that each whole step runs itself
  bool on_host = false;       ///< the whole item is host code, so nothing suspends; `exits` may say why
  bool scalar_border = false; ///< items outside the interior run one by one
  bool has_lines = false;     ///< for debuggers
  bool doubtful = false;      ///< scalar code may well be faster
  bool bounded = false;       ///< `cycles` holds for all inputs
  double cycles = 0;          ///< per item, roughly

  std::chrono::nanoseconds compile_time{}; ///< measured by the runtime
  std::vector<remark> notes;
  std::string ir; ///< for FERRY_LOG=ir
};

struct compiler_interface {
  void (*compile)(const compile_request& request, compile_result& result);

  /// Most kernels never suspend, so their continuation is compiled when the first item does.
  /// Reads only the request's target and switches.
  void (*compile_continuation)(const compile_request& request, const std::string& bitcode,
                               compile_result& result);
};

extern "C" FERRY_API const compiler_interface* ferry_compiler();

} // namespace ferry::detail
