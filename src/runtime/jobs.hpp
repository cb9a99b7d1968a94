#pragma once

#include <ferry/job.hpp>

#include <functional>

namespace ferry::detail {

/// Runs `work` on a thread of its own.
job start_job(const char* operation, std::function<void()> work);

} // namespace ferry::detail
