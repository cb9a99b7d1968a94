// Launches while `dlopen` runs its constructors, and so holds the dynamic linker's lock.
#include <ferry/ferry.hpp>

#include <string>

using ferry::index_t;

namespace {

/// Items exit on every thread.
const index_t at_load =
    ferry::sum(1000000, [](index_t i) { return i % 1000 ? i : std::stoll(std::to_string(i)); });

} // namespace

extern "C" index_t library_sum(index_t) { return at_load; }
