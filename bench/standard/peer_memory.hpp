// The memory that a peer's loops work in. The host, CUDA and OpenCL each define the functions of `memory`.
#pragma once

#include "harness/contestant.hpp"
#include "harness/noise.hpp"

#include <utility>

namespace bench {
namespace memory {

/// The result may be a device's pointer or handle, which the host neither follows nor adds to.
void* allocate(std::size_t bytes);
void release(void* block) noexcept;

// These return when they are done.
void clear(void* block, std::size_t bytes);
void fill(float* block, const noise& values);
void fill(std::uint8_t* block, const noise& values);
void copy(void* to, const void* from, std::size_t bytes);
void read(void* to_host, const void* block, std::size_t offset, std::size_t bytes);

/// Waits for the loops that were started.
void wait();

} // namespace memory

template <class T>
class peer_array {
public:
  explicit peer_array(int size) : size_(size) { clear(); }
  explicit peer_array(const noise& values) : size_(values.size) { memory::fill(data_, values); }
  peer_array(const peer_array&) = delete;
  ~peer_array() { memory::release(data_); }

  T* data() const { return data_; }
  void clear() const { memory::clear(data_, size_ * sizeof(T)); }

  // The other array has the same size.
  void assign(const peer_array& other) const { memory::copy(data_, other.data_, size_ * sizeof(T)); }
  void swap(peer_array& other) noexcept { std::swap(data_, other.data_); }

  std::vector<T> read(stretch part) const {
    std::vector<T> values(part.count);
    memory::read(values.data(), data_, part.first * sizeof(T), part.count * sizeof(T));
    return values;
  }

  void report(trial& t) const {
    t.report(size_, [&](stretch part) { return read(part); });
  }

private:
  int size_;
  T* data_ = static_cast<T*>(memory::allocate(size_ * sizeof(T)));
};

/// Times the loops that `start` starts, to their end.
template <class Start, class... Reset>
void measure_loops(trial& t, const Start& start, const Reset&... reset) {
  t.measure(
      [&] {
        start();
        memory::wait();
      },
      reset...);
}

} // namespace bench
