// The shape of a launch in groups, and its errors.
#pragma once

#include "runtime/backend.hpp"

#include <exception>

namespace ferry::detail {

/// Sets the groups, their size, the extents and the count of a launch. Throws if the device cannot take them.
void shape_groups(command& ready, const device_info& device);

/// Sets the number of groups of a launch that has left it to Ferry.
void set_automatic_groups(command& ready, index_t groups);

/// The failure of a launch in which `item` waits at `point` for items that are elsewhere.
std::exception_ptr divergence_error(const command& launch, index_t item, const meeting_point& point);

} // namespace ferry::detail
