// The messages of failed checks, on the host and in kernels.
#include "runtime/item.hpp"
#include "runtime/signal.hpp"
#include "runtime/text.hpp"

#include <ferry/detail/storage.hpp>
#include <ferry/error.hpp>

namespace ferry::detail {
namespace {

/// "'image'" if the running item has captured the memory at `data` under a name, and else `otherwise`.
std::string name_of(const void* data, bool elements, const std::string& otherwise) {
  const host_item* item = current_item();
  if (!item || !data) return otherwise;
  const stage& code = *item->stage.code;
  std::string found;
  for (std::uint32_t k = 1; k < code.capture_count; ++k) {
    const capture& held = code.captures[k];
    if (!*held.name || holds_one_object(held) == elements ||
        region_of(code.captures, k, item->stage.closure).begin != data)
      continue;
    // A slice may start where its array does.
    const std::string name = std::string("'") + held.name + "'";
    if (found.find(name) == std::string::npos) found += (found.empty() ? "" : " or ") + name;
  }
  return found.empty() ? otherwise : found;
}

std::string in_item() {
  const host_item* item = current_item();
  return item ? ", in work item " + item->position() : "";
}

std::string outside(const char* file, int line, index_t index, index_t extent) {
  return site_text(file, line) + ": index " + std::to_string(index) + " is outside extent " +
         std::to_string(extent);
}

template <class Error>
void record_failure(const std::string& message) {
  const host_item& item = *current_item();
  item.launch.signal.fail(item.number, std::make_exception_ptr(Error(message)));
}

} // namespace

void ferry_throw_bounds(const char* file, int line, index_t index, index_t extent, int axis,
                        const void* data) {
  const std::string subject = std::bit_cast<std::uintptr_t>(data) == shared_memory_mark
                                  ? "shared memory"
                                  : name_of(data, true, "an array");
  throw bounds_error(
      outside(file, line, index, extent) +
      (axis < 0 ? " of the group" : " of dimension " + std::to_string(axis) + " of " + subject) + in_item());
}

void throw_bad_range(const char* operation, call_site site, index_t first, index_t last, index_t extent,
                     int axis) {
  const std::string range = site_text(site.file, site.line) + ": " + operation + ": the range from " +
                            std::to_string(first) + " to " + std::to_string(last);
  if (first >= 0 && last >= 0 && last < first && first <= extent)
    throw usage_error(range + " has a negative size" + in_item());
  throw bounds_error(range + " is outside extent " + std::to_string(extent) + " of dimension " +
                     std::to_string(axis) + in_item());
}

void throw_mismatch(const char* operation, const index_t* wanted, int wanted_rank, const index_t* given,
                    int given_rank) {
  throw usage_error(std::string(operation) + ": shape " + numbers_text(given, given_rank) +
                    " does not match shape " + numbers_text(wanted, wanted_rank));
}

void throw_usage(const char* message) { throw usage_error(message); }

// The compiler inserts calls to these. Each ends the item with no unwinding, since the code around the check
// expects no exception.
extern "C" {

[[noreturn]] FERRY_API void ferry_fail_bounds(const char* file, int line, index_t index, index_t extent,
                                              const void* data) noexcept {
  record_failure<bounds_error>(
      outside(file, line, index, extent) + " of " +
      name_of(data, true, data || extent == 0 ? "a container" : "a fixed-size array") + in_item());
  abandon_item();
}

[[noreturn]] FERRY_API void ferry_fail_division(const char* file, int line, int by_zero) noexcept {
  record_failure<arithmetic_error>(
      site_text(file, line) +
      (by_zero ? ": integer division by zero" : ": integer division of the lowest value by -1 overflows") +
      in_item());
  abandon_item();
}

/// `before` is what the group has of shared memory already.
[[noreturn]] FERRY_API void ferry_fail_shared(const char* file, int line, index_t count, index_t element_size,
                                              index_t before, index_t limit) noexcept {
  const bool is_huge = count > index_t(1) << 32; // or too large to count
  record_failure<usage_error>(
      site_text(file, line) +
      (count < 0
           ? ": shared memory cannot have a negative size"
           : ": the group needs " + (is_huge ? "over 2^20" : std::to_string(before + count * element_size)) +
                 " bytes of shared memory, and the limit on this device is " + std::to_string(limit)));
  abandon_item();
}

[[noreturn]] FERRY_API void ferry_fail_usage(const char* file, int line, const char* text) noexcept {
  record_failure<usage_error>(site_text(file, line) + ": " + text);
  abandon_item();
}

/// Returns if this item is the only one to write `address`. `global` is its name, or empty.
FERRY_API void ferry_fail_race(const char* file, int line, const void* address, const char* global,
                               race_kind kind) noexcept {
  const host_item& item = *current_item();
  const bool alone = kind == race_kind::all_items ? item.launch.count == 1
                     : kind == race_kind::all_of_row
                         ? item.launch.extents[2] == 1
                         : kind == race_kind::some_items &&
                               item.launch.signal.first_writer(address, item.number) == item.number;
  if (alone) return;
  const char* writers = kind == race_kind::all_items    ? "every work item writes "
                        : kind == race_kind::all_of_row ? "every work item of a row writes "
                                                        : "several work items write ";
  record_failure<usage_error>(
      site_text(file, line) + ": " + writers +
      name_of(address, false, *global ? std::string("'") + global + "'" : "the same variable") +
      ", which is a race. To combine values, use ferry::reduce or ferry::sum; otherwise give each "
      "item its own variable");
  abandon_item();
}
}

} // namespace ferry::detail
