// The elements behind array handles, and the register that finds them by their address on the host.
#pragma once

#include "runtime/gpu_context.hpp"
#include "runtime/host_memory.hpp"

#include <ferry/detail/storage.hpp>

#include <atomic>
#include <functional>
#include <optional>

namespace ferry::detail {

/// What `ferry_retain` and `ferry_release` count.
struct counted : storage {
  virtual ~counted() = default;
  std::atomic<std::int64_t> handles{1};
};

/// An array's copy on a device.
struct mirror {
  gpu_context* device;
  device_address start;
  device_block block; ///< empty if the memory is the user's
  std::uint64_t last_use = 0;
};

struct guard;

struct array_storage final : counted {
  array_storage(std::byte* elements, std::size_t size, memory_block own);
  ~array_storage() override;

  bool borrowed() const { return block.data == nullptr; }

  /// The part of `bytes` from `first` that lies in the array.
  byte_range range_of(const void* first, std::size_t bytes) const;

  std::byte* const data;
  const std::size_t bytes;
  const memory_block block;

  // Only the thread that has claimed the array may use the rest.
  std::atomic<bool> claimed{false};
  holder_map holders;
  std::vector<mirror> mirrors;
  std::vector<guard*> guards;
  std::size_t slow_visits = 0; ///< of the host, since a device last used the array
};

inline bool is_away(const storage& owner) {
  return __atomic_load_n(&owner.state, __ATOMIC_ACQUIRE) & storage::away;
}

/// One count on an array's storage.
struct storage_releaser {
  void operator()(array_storage* owner) const { ferry_release(owner); }
};
using storage_handle = std::unique_ptr<array_storage, storage_releaser>;

inline storage_handle share(storage* owner) {
  return storage_handle(static_cast<array_storage*>(ferry_retain(owner)));
}

/// The first array that has any of these bytes, or null.
storage_handle find_storage(const void* first, std::size_t bytes);

/// The array into which a pointer leads, or null if that is not certain.
storage_handle storage_behind(std::uintptr_t pointer);

/// The arrays for which `test` holds. It runs under the register's lock, so an unclaimed array stays so.
std::vector<storage_handle> storages_where(const std::function<bool(const array_storage&)>& test);

std::vector<storage_handle> borrowed_storages();

/// The sole use of some arrays' bookkeeping. Any thread may end it.
class claim {
public:
  /// Waits until all are free. Nulls and repeats are left out.
  explicit claim(std::vector<storage_handle> arrays);
  explicit claim(array_storage& array);
  claim() = default;
  claim(claim&&) = default;
  claim& operator=(claim other) noexcept {
    arrays_.swap(other.arrays_);
    return *this;
  }
  ~claim();

  /// Nothing if the array is not free.
  static std::optional<claim> attempt(array_storage& array);

  std::span<const storage_handle> arrays() const { return arrays_; }

private:
  array_storage* take_all();

  std::vector<storage_handle> arrays_;
};

} // namespace ferry::detail
