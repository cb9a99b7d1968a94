// Expectations on what launches compile, resume and throw. A failure names the caller's line.
#pragma once

#include <ferry/ferry.hpp>

#include <gtest/gtest.h>

#include <initializer_list>
#include <source_location>
#include <string>
#include <string_view>
#include <typeinfo>

using ferry::index_t;

namespace support {

using place = std::source_location;
using texts = std::initializer_list<std::string_view>;

void fail(const std::string& message, place where);

/// Whether the default device is one with memory of its own.
bool on_gpu();

/// Whether this run has no compiler. Code then assumes nothing of constants and captured functions.
bool is_precompiled();

inline index_t unless_precompiled(index_t compilations) { return is_precompiled() ? 0 : compilations; }

/// On a GPU, a test fails if any of its launches moves to the CPU. One of exits says so by calling this, and
/// then fails if none does.
void has_exits_on_gpus();

/// The same for items that wait for each other, which only CUDA's threads can.
void has_waits();

/// How a kernel must be compiled for the CPU. With FERRY_DISABLE=simd, all are scalar.
enum class lanes { vector, scalar, any };

/// What `ferry::stats()` has counted since construction.
class counts {
public:
  index_t launches() const { return since(&ferry::statistics::launches); }
  /// Without `specializations`, which come whenever a kernel gets hot.
  index_t compilations() const { return since(&ferry::statistics::compilations) - specializations(); }
  index_t specializations() const { return since(&ferry::statistics::specializations); }
  index_t cache_hits() const { return since(&ferry::statistics::cache_hits); }
  index_t fallbacks() const { return since(&ferry::statistics::host_fallbacks); }
  index_t uploaded() const { return since(&ferry::statistics::bytes_to_device); }
  index_t downloaded() const { return since(&ferry::statistics::bytes_to_host); }
  index_t resumed() const { return since(&ferry::statistics::items_resumed); }

  /// Holds for each compilation, if there were any.
  void expect(lanes wanted, place where = place::current()) const;

  /// There were compilations, and each was vectorized.
  void expect_vectorized(place where = place::current()) const;

private:
  index_t since(std::uint64_t ferry::statistics::* total) const;

  ferry::statistics start_ = ferry::stats();
};

void expect_contains(const std::string& text, texts parts, place where = place::current());

/// Says what the exception being handled is.
std::string describe_exception();

/// `action` throws an `Error` whose message has each of `parts`.
template <class Error, class Action>
void expect_error(Action&& action, texts parts, place where = place::current()) {
  try {
    static_cast<void>(action());
    fail("nothing was thrown", where);
  } catch (const Error& thrown) {
    expect_contains(thrown.what(), parts, where);
  } catch (...) {
    fail("the wrong type was thrown: " + describe_exception(), where);
  }
}

/// "file.cpp:31:", for the line that is `offset` lines below the call.
std::string line_text(int offset, place where = place::current());

} // namespace support
