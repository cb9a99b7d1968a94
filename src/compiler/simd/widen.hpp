#pragma once

#include "compiler/kernel.hpp"
#include "compiler/simd/plan.hpp"

namespace ferry::compiler {

/// A prepared item with its shapes and its plan.
struct analyzed_item {
  analyzed_item(Function& scalar, prepared_item ready)
      : item(scalar), prepared(std::move(ready)), values(item, prepared.units), plan(item, prepared, values) {
  }

  Function& item;
  prepared_item prepared;
  shapes values;
  linear_plan plan;
};

/// Makes a function that runs `lanes` neighbouring items at once, from `x` on. A `masked` one runs only the
/// first `count` of them. Lanes that hold no item never trap, store or divide.
Function* widen(kernel& k, const analyzed_item& scalar, unsigned lanes, bool masked, const Twine& name);

} // namespace ferry::compiler
