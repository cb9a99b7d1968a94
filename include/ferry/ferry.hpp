// All of Ferry's public interface.
#pragma once

#include <ferry/array.hpp>
#include <ferry/atomic.hpp>
#include <ferry/borrow.hpp>
#include <ferry/constant.hpp>
#include <ferry/device.hpp>
#include <ferry/error.hpp>
#include <ferry/for_each.hpp>
#include <ferry/for_each_group.hpp>
#include <ferry/generate.hpp>
#include <ferry/half.hpp>
#include <ferry/options.hpp>
#include <ferry/reduce.hpp>
#include <ferry/shape.hpp>
#include <ferry/shared.hpp>
#include <ferry/start_copy.hpp>
#include <ferry/stats.hpp>
