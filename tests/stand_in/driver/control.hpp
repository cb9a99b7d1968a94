// A stand-in for libcuda.so.1 and libamdhip64.so.N, which runs kernels on the host. Put its folder in
// LD_LIBRARY_PATH, and set FERRY_EMBED_IR=1.
//
// A breach of the drivers' protocol aborts the program. A kernel's fault is printed, and spoils its context
// as it would on a GPU. Work in a stream runs only once something waits for it.
//
// Settings, to be made before the first call:
//   STAND_IN_CUDA_DEVICES  architectures, "sm_90" by default; "none" for no device, and the suffix
//                          ":prohibited" for that compute mode
//   STAND_IN_HIP_DEVICES   likewise, "gfx942:sramecc+:xnack-" by default; gfx10 and later have 32 lanes
//   STAND_IN_MEMORY        the bytes of each device, 16 GiB by default
//   STAND_IN_CUDA_VERSION  12040 by default
//   STAND_IN_FAIL          as `stand_in_fail`: "cuInit:1:999,cuMemAlloc_v2:3:2"
//   STAND_IN_SAVE          a folder for a copy of each image that is loaded
#pragma once

#include <cstdint>

#define STAND_IN_EXPORT extern "C" __attribute__((visibility("default")))

/// Makes the `nth` call of `symbol` from now on fail with `code`, or each call if `nth` is 0. A wait still
/// runs its work, and any other call does nothing. The symbol "*" is any call, and "kernel" is the run of a
/// kernel, whose failure lasts. A null symbol withdraws all failures that are still to come.
STAND_IN_EXPORT void stand_in_fail(const char* symbol, int nth, int code);

/// The calls so far of a symbol, "*" or "kernel"; the totals "bytes_to_device" and "bytes_to_host"; or the
/// live "contexts", "allocations", "allocated_bytes", "pinned_allocations", "streams", "events" or "modules".
STAND_IN_EXPORT std::int64_t stand_in_count(const char* what);
