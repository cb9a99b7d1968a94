// Moves the stale bytes of arrays to where they are needed. Unless it says otherwise, each function wants the
// array claimed.
#pragma once

#include "common/compiler_interface.hpp"
#include "runtime/storage.hpp"

namespace ferry::detail {

/// Whether any array of this process has ever left the host. Until then, the CPU need not ask where one is.
bool arrays_travel();

/// Makes the host's next use of the array wait for the claim to end.
void make_host_wait(array_storage& array);

/// Gives the array memory on the device, if it has none. Returns false if there is no room.
bool try_mirror(array_storage& array, gpu_context& device);
void adopt_mirror(array_storage& array, gpu_context& device, device_address start);

/// The first byte of the array's mirror, which is made if need be.
device_address address_on(array_storage& array, gpu_context& device);

/// The device that last used the array and still has some of it, or null.
gpu_context* last_device(array_storage& array);

/// A device that has the whole range, or null.
gpu_context* device_with_all(array_storage& array, byte_range range);

/// Makes the range current on the channel's device, for the work that follows on that channel.
void send(array_storage& array, byte_range range, channel& line);

/// The same for any work: it waits for the copy.
void send(array_storage& array, byte_range range, gpu_context& device);

void bring_home(array_storage& array, byte_range range, intent wanted);

/// Records that only `writer` has the range now.
void mark_written(array_storage& array, byte_range range, holder_set writer);

/// Records that the device's copy of the range is no longer good, wherever there is another.
void forget_spare_copy(array_storage& array, byte_range range, const gpu_context& device);

/// Takes in what may have been written through the array's guards. Comes before any other use.
void settle_guards(array_storage& array);

/// Makes the array's guards show what has been written.
void refresh_guards(array_storage& array);

/// Frees the mirror of the unclaimed array that the device used longest ago. Returns false if there is none.
bool evict_idle_array(gpu_context& device);

/// Brings home all that is only on a device, for the static destructors that run after a driver's.
void evacuate_devices() noexcept;

/// Leaves the values in memory that the user owns, as the array goes. Needs no claim.
void return_to_owner(array_storage& array) noexcept;

/// Brings home what host code may reach through a closure. Needs no claim.
void bring_captures_home(const stage& code, const void* closure, const compile_result& compiled);

/// Brings home the arrays that have any of these bytes. Needs no claim.
void bring_address_home(const void* first, std::size_t bytes, intent wanted);

} // namespace ferry::detail
