#pragma once

/// Marks what libferry exports.
#define FERRY_API __attribute__((visibility("default")))
