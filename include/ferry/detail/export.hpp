#pragma once

#if __cplusplus < 202002L
#error "Ferry needs C++20 or later"

#endif

/// Marks what libferry exports.
#define FERRY_API __attribute__((visibility("default")))
