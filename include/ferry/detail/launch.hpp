// Turns a callable into stages, and hands them to the runtime.
#pragma once

#include <ferry/detail/stage.hpp>
#include <ferry/options.hpp>

#include <new>

#ifdef FERRY_PLUGIN
#define FERRY_STAGE [[clang::annotate("ferry.stage")]]
#else
#define FERRY_STAGE
#endif

namespace ferry::detail {

struct bound_stage {
  stage* code = nullptr;
  const void* closure = nullptr;
};

/// A launch: `map` runs once per item. With a `result_size`, each item gives a value. The values go to `out`
/// in row-major order or, with a `combine` stage, are reduced into it, after `init` if there is one.
struct kernel {
  const char* operation;
  int rank;
  const index_t* extents;
  bound_stage map;
  bound_stage combine{};
  std::size_t result_size = 0;
  std::size_t result_alignment = 1;
  void* out = nullptr;
  const void* init = nullptr;
  bool stateless_combine = false;
  bool out_is_array = false; ///< a reduction's `out` is an element of one

  /// Then `extents` counts groups. Either size is null if it is automatic.
  bool grouped = false;
  const index_t* group_size = nullptr;
};

FERRY_API void launch(const kernel& work, const options& chosen);

/// The number of items. A negative or overflowing shape is a `usage_error`.
FERRY_API index_t count_items(const char* operation, const index_t* extents, int rank);

template <int Rank, class F>
[[gnu::always_inline]] inline decltype(auto) call_item(F& f, [[maybe_unused]] index_t z,
                                                       [[maybe_unused]] index_t y, index_t x) {
  if constexpr (Rank == 1)
    return f(x);
  else if constexpr (Rank == 2)
    return f(y, x);
  else
    return f(z, y, x);
}

template <int Rank, class F>
constexpr bool takes_indices() {
  constexpr bool fits = Rank == 1   ? std::is_invocable_v<F&, index_t&>
                        : Rank == 2 ? std::is_invocable_v<F&, index_t&, index_t&>
                                    : std::is_invocable_v<F&, index_t&, index_t&, index_t&>;
  static_assert(fits, "the kernel must take one ferry::index_t for each extent of the launch");
  return fits;
}

/// What `f` gives for an item.
template <int Rank, class F>
  requires(takes_indices<Rank, F>())
using item_result = std::remove_cvref_t<decltype(call_item<Rank>(std::declval<F&>(), 0, 0, 0))>;

/// Runs an item. Unless `T` is void, its result goes to `out`.
template <int Rank, class T, class F>
FERRY_STAGE void map_stage(F& f, const void*, [[maybe_unused]] void* out, index_t z, index_t y, index_t x) {
  if constexpr (std::is_void_v<T>)
    static_cast<void>(call_item<Rank>(f, z, y, x));
  else
    ::new (out) T(static_cast<T>(call_item<Rank>(f, z, y, x)));
}

/// One node of a level of the reduction tree.
template <class T, class Op>
FERRY_STAGE void combine_stage(Op& op, const void* in, void* out, index_t, index_t, index_t x) {
  T left = static_cast<const T*>(in)[2 * x], right = static_cast<const T*>(in)[2 * x + 1];
  ::new (out) T(static_cast<T>(op(left, right)));
}

template <auto Function, class Closure>
bound_stage bind_stage([[maybe_unused]] Closure& closure) {
#ifdef FERRY_PLUGIN
  return {ferry_stage_needs_the_clang_plugin(reinterpret_cast<void (*)()>(Function)),
          __builtin_addressof(closure)};
#else
  static_assert(sizeof(Closure) == 0,
                "this file launches a Ferry kernel, so build it with ferry++ (in CMake, "
                "with clang 22 and target_link_libraries(... Ferry::ferry))");
  return {};
#endif
}

/// A function is held by its address, and any other callable by reference.
template <class F>
using held = std::conditional_t<std::is_function_v<std::remove_reference_t<F>>, std::decay_t<F>,
                                std::remove_reference_t<F>&>;

template <auto Map, int Rank, class T, class Op, bool Grouped = false>
void list_kernel() {
#ifdef FERRY_PLUGIN
  using function = void (*)();
  if constexpr (std::is_void_v<T>)
    ferry_list_kernel(reinterpret_cast<function>(Map), nullptr, Rank, 0, 1, 0, Grouped);
  else if constexpr (std::is_void_v<Op>)
    ferry_list_kernel(reinterpret_cast<function>(Map), nullptr, Rank, sizeof(T), alignof(T), 0, 0);
  else
    ferry_list_kernel(reinterpret_cast<function>(Map), reinterpret_cast<function>(&combine_stage<T, Op>),
                      Rank, sizeof(T), alignof(T), std::is_empty_v<Op>, 0);
#endif
}

/// `Op` is the operation of a reduction, which the caller binds.
template <int Rank, class T, class Op = void, class F>
kernel map_kernel(const char* operation, const shape<Rank>& extents, F& f) {
  static_assert(Rank <= 3, "a launch has 1 to 3 dimensions");
  kernel work{operation, Rank, extents.extents, {}};
  if constexpr (takes_indices<Rank, F>()) {
    work.map = bind_stage<&map_stage<Rank, T, F>>(f);
    list_kernel<&map_stage<Rank, T, F>, Rank, T, Op>();
  }
  if constexpr (!std::is_void_v<T>) {
    work.result_size = sizeof(T);
    work.result_alignment = alignof(T);
  }
  return work;
}

} // namespace ferry::detail

#undef FERRY_STAGE
