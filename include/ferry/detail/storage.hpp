// The untyped half of ferry::array, which lives in the runtime.
#pragma once

#include <ferry/device.hpp>
#include <ferry/shape.hpp>

namespace ferry::detail {

inline constexpr int max_rank = 4;

/// A counted allocation. The runtime has the rest of it.
struct storage {
  enum : std::uint8_t {
    away = 1,  ///< a device has some of the elements, or a job is using them
    unseen = 2 ///< the host has never indexed it, so it holds no reference to an element
  };
  std::uint8_t state = unseen; ///< read and written atomically
};

/// What the host is about to do with some elements.
enum class intent { read, update, overwrite };

struct allocation {
  void* data;
  storage* owner;
};

/// Elements in memory. Strides count elements, and the last axis has stride 1.
struct layout {
  void* data;
  std::size_t element_size;
  int rank;
  const index_t* extents;
  const index_t* strides;
  storage* owner = nullptr; ///< null if they are in no array
};

struct native_view {
  void* buffer = nullptr;
  std::size_t offset = 0;
  void* stream = nullptr;
  storage* guard = nullptr;
  bool opaque = false; ///< `buffer` is no address
};

/// Where the user's code made a call.
struct call_site {
  const char* file;
  int line;
};

/// An index that knows where it was written.
struct located_index {
  template <integer Index>
  constexpr located_index(Index index, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : value(static_cast<index_t>(index)), site{file, line} {}

  index_t value;
  call_site site;
};

FERRY_API allocation allocate(const index_t* extents, int rank, std::size_t element_size,
                              std::size_t alignment, bool zeroed);
FERRY_API allocation borrow(void* data, const index_t* extents, int rank, std::size_t element_size);
FERRY_API allocation adopt(device owner, void* buffer, const index_t* extents, int rank,
                           std::size_t element_size, std::size_t alignment);
FERRY_API native_view open_native(storage* owner, void* data, std::size_t bytes, device where, bool writes);
FERRY_API void prefetch(const layout& elements, device where);
FERRY_API void fill(const layout& to, const void* value);

/// Copies in row-major order between layouts of one size, which may overlap.
FERRY_API void copy(const layout& to, const layout& from);

[[noreturn]] FERRY_API void throw_mismatch(const char* operation, const index_t* wanted, int wanted_rank,
                                           const index_t* given, int given_rank);
[[noreturn]] FERRY_API void throw_bad_range(const char* operation, call_site site, index_t first,
                                            index_t last, index_t extent, int axis);
[[noreturn]] FERRY_API void throw_usage(const char* message);

/// By value, so that a handle in a kernel stays in registers.
template <int Wanted, int Given>
[[noreturn]] void throw_mismatch(const char* operation, shape<Wanted> wanted, shape<Given> given) {
  throw_mismatch(operation, wanted.extents, Wanted, given.extents, Given);
}

// The compiler knows these by name.
extern "C" {
FERRY_API storage* ferry_retain(storage* owner) noexcept;
FERRY_API void ferry_release(storage* owner) noexcept;
FERRY_API void ferry_bring_home(storage* owner, const void* data, std::size_t bytes, intent wanted);

/// Keeps these bytes current on the host, until what it returns is released.
FERRY_API storage* ferry_open_guard(storage* owner, const void* data, std::size_t bytes, bool writes);
[[noreturn]] FERRY_API void ferry_throw_bounds(const char* file, int line, index_t index, index_t extent,
                                               int axis, const void* data);
}

/// Throws unless `0 <= index < extent`. `data` tells the runtime which captured array this is.
[[gnu::always_inline]] inline void check_index(call_site site, index_t index, index_t extent, int axis,
                                               const void* data) {
  if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(extent)) [[unlikely]]
    ferry_throw_bounds(site.file, site.line, index, extent, axis, data);
}

/// Comes before the host uses elements. The compiler knows it by name.
[[gnu::always_inline]] inline void reach(storage* owner, const void* data, index_t bytes, intent wanted) {
  if (__atomic_load_n(&owner->state, __ATOMIC_ACQUIRE)) [[unlikely]]
    ferry_bring_home(owner, data, static_cast<std::size_t>(bytes), wanted);
}

/// One count on a storage.
class storage_ref {
public:
  storage_ref() = default;
  explicit storage_ref(storage* counted) : owner_(counted) {}
  [[gnu::always_inline]] storage_ref(const storage_ref& other) : owner_(ferry_retain(other.owner_)) {}
  storage_ref& operator=(const storage_ref&) = delete;
  [[gnu::always_inline]] ~storage_ref() { ferry_release(owner_); }

  [[gnu::always_inline]] storage* get() const { return owner_; }
  void swap(storage_ref& other) noexcept { std::swap(owner_, other.owner_); }

private:
  storage* owner_ = nullptr;
};

} // namespace ferry::detail
