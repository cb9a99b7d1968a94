// Inputs and results as Ferry's arrays.
#pragma once

#include "harness/contestant.hpp"
#include "harness/noise.hpp"

#include <ferry/ferry.hpp>

namespace bench {

using ferry::array;
using ferry::index_t;

/// A kernel makes the input, so it starts where the timed kernel runs.
template <class T = float>
array<T> make(noise values) {
  return ferry::generate(values.size, [=](index_t i) { return static_cast<T>(values[i]); });
}

template <class T, int Rank>
void report(trial& t, const array<T, Rank>& result) {
  const array<T> flat = result.reshape(result.size());
  t.report(flat.size(),
           [&](stretch part) { return flat.slice(part.first, part.first + part.count).to_vector(); });
}

} // namespace bench
