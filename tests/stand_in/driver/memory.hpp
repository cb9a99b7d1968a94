#pragma once

#include "emulator/address_space.hpp"

namespace stand_in {

struct place {
  region* in;
  std::byte* bytes;
};

/// Each requires that the range lies within one allocation of the current context.
place on_the_device(address at, std::size_t size);
place in_pinned_memory(const void* at, std::size_t size);

/// Memory of the current context that belongs to a module, and is never freed.
address allocate_for_module(std::size_t size);

} // namespace stand_in
