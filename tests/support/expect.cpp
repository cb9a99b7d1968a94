#include "support/expect.hpp"

#include <cstdlib>
#include <cxxabi.h>

namespace support {
namespace {

bool exits_expected = false;

/// Tests count compilations, so they keep no cache.
[[maybe_unused]] const int no_cache = setenv("FERRY_CACHE_DIR", "/dev/null", 1);

class fallback_watch final : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo&) override {
    exits_expected = false;
    since_start_ = counts();
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    const index_t moved = since_start_.fallbacks();
    if (exits_expected ? moved == 0 && on_gpu() : moved > 0)
      ADD_FAILURE_AT(test.file(), test.line()) << moved << " launches moved to the CPU";
  }

  counts since_start_;
};

/// A failure at the end of a test counts only if its listener comes after the printer.
class watch_installer final : public testing::Environment {
  void SetUp() override { testing::UnitTest::GetInstance()->listeners().Append(new fallback_watch); }
};

[[maybe_unused]] const testing::Environment* const installer =
    testing::AddGlobalTestEnvironment(new watch_installer);

} // namespace

bool on_gpu() { return ferry::default_device().kind() != ferry::device_kind::cpu; }

bool is_precompiled() { return std::getenv("TEST_IS_PRECOMPILED") != nullptr; }

void has_exits_on_gpus() { exits_expected = true; }

void has_waits() { exits_expected = ferry::default_device().kind() != ferry::device_kind::cuda; }

void fail(const std::string& message, place where) {
  ADD_FAILURE_AT(where.file_name(), static_cast<int>(where.line())) << message;
}

index_t counts::since(std::uint64_t ferry::statistics::* total) const {
  return static_cast<index_t>(ferry::stats().*total - start_.*total);
}

void counts::expect(lanes wanted, place where) const {
  if (on_gpu()) return;
  const char* disabled = std::getenv("FERRY_DISABLE");
  if (disabled && std::string_view(disabled).find("simd") != std::string_view::npos) wanted = lanes::scalar;
  const index_t vectorized = since(&ferry::statistics::vectorized);
  if (wanted != lanes::any && vectorized != (wanted == lanes::vector ? compilations() : 0))
    fail(std::to_string(vectorized) + " of " + std::to_string(compilations()) +
             " compilations were vectorized, and " + (wanted == lanes::vector ? "all" : "none") +
             " should be",
         where);
}

void counts::expect_vectorized(place where) const {
  if (compilations() == 0 && !is_precompiled()) fail("nothing was compiled", where);
  expect(lanes::vector, where);
}

void expect_contains(const std::string& text, texts parts, place where) {
  for (const std::string_view part : parts)
    if (text.find(part) == std::string::npos) fail("'" + std::string(part) + "' is not in: " + text, where);
}

std::string describe_exception() {
  const std::string type = abi::__cxa_current_exception_type()->name();
  try {
    throw;
  } catch (const std::exception& thrown) {
    return type + ": " + thrown.what();
  } catch (...) {
    return type + ", which is no std::exception";
  }
}

std::string line_text(int offset, place where) {
  const std::string file = where.file_name();
  return file.substr(file.rfind('/') + 1) + ":" + std::to_string(static_cast<int>(where.line()) + offset) +
         ":";
}

} // namespace support
