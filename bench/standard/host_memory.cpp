// The memory of the peers that run on the CPU.
#include "harness/buffer.hpp"
#include "standard/peer_memory.hpp"

#include <cstring>

namespace bench::memory {

void* allocate(std::size_t bytes) { return aligned_allocator<char>().allocate(bytes); }
void release(void* block) noexcept { aligned_allocator<char>().deallocate(static_cast<char*>(block), 0); }
void clear(void* block, std::size_t bytes) { std::memset(block, 0, bytes); }
void fill(float* block, const noise& values) { values.write(block, 0, values.size); }
void fill(std::uint8_t* block, const noise& values) { values.write(block, 0, values.size); }
void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

void read(void* to_host, const void* block, std::size_t offset, std::size_t bytes) {
  copy(to_host, static_cast<const char*>(block) + offset, bytes);
}

void wait() {}

} // namespace bench::memory
