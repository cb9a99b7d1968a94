#pragma once

#include "emulator/address_space.hpp"
#include "state.hpp"

namespace stand_in {

struct operation {
  std::vector<region*> uses; ///< none of which may be freed until it has run
  std::function<void()> run; ///< may throw `failure`
  bool is_kernel = false;
};

void enqueue(handle stream, operation work);

} // namespace stand_in
