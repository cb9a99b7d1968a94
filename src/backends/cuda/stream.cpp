#include "backends/cuda/stream.hpp"

#include <ferry/error.hpp>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace ferry::detail::cuda {
namespace {

constexpr std::size_t cache_line = 64;

/// Pinned memory that transfers pass through, handed out from the front. One such buffer fills while the
/// device works on the other.
struct staging_buffer {
  struct delivery {
    void* to;
    const void* from;
    std::size_t bytes;
  };

  void* memory = nullptr;
  std::size_t used = 0;
  handle drained = nullptr; ///< an event after the last transfer, once the other buffer has taken over
  std::vector<delivery> deliveries; ///< the downloads that are on their way here

  /// The device must be done with it.
  void recycle() {
    for (const delivery& next : deliveries) std::memcpy(next.to, next.from, next.bytes);
    deliveries.clear();
    used = 0;
  }
};

class stream final : public gpu_stream {
public:
  explicit stream(connection device) : device_(device), api_(device.api) {}

  /// Apart from the constructor, so that the destructor cleans up after a failure.
  void open() {
    submit([&] {
      stream_ = create(api_.make_stream, non_blocking_stream);
      constexpr std::size_t bytes = 2 * sizeof *flags_;
      flags_ =
          static_cast<std::uint32_t*>(create(api_.allocate_pinned, bytes, api_.values.mapped_pinned_flags));
      std::memset(flags_, 0, bytes);
      api_.check(api_.map_pinned, &flags_on_device_, flags_, 0U);
    });
  }

  ~stream() override {
    device_.run_quietly([&] {
      if (!stream_) return;
      api_.wait_for_stream(stream_);
      for (const staging_buffer& buffer : buffers_) {
        if (buffer.drained) api_.destroy_event(buffer.drained);
        if (buffer.memory) api_.release_pinned(buffer.memory);
      }
      if (flags_) api_.release_pinned(flags_);
      api_.destroy_stream(stream_);
    });
  }

  void upload(device_address to, const void* from, std::size_t bytes) override {
    in_pieces(bytes, [&](std::size_t offset, std::byte* staged, std::size_t size) {
      std::memcpy(staged, static_cast<const std::byte*>(from) + offset, size);
      api_.check(api_.upload, to_pointer(to + offset), staged, size, stream_);
    });
  }

  void download(void* to, device_address from, std::size_t bytes) override {
    in_pieces(bytes, [&](std::size_t offset, std::byte* staged, std::size_t size) {
      api_.check(api_.download, staged, to_pointer(from + offset), size, stream_);
      filling().deliveries.push_back({static_cast<std::byte*>(to) + offset, staged, size});
    });
  }

  void copy(device_address to, device_address from, std::size_t bytes) override {
    submit([&] { api_.check(api_.copy, to_pointer(to), to_pointer(from), bytes, stream_); });
  }

  void fill(device_address to, std::uint8_t value, std::size_t bytes) override {
    submit([&] { api_.check(api_.fill, to_pointer(to), value, bytes, stream_); });
  }

  /// The parameters go as one block, which is the only way that every HIP documents.
  void launch(const gpu_launch& grid) override {
    submit([&] {
      std::uint64_t block[max_parameter_bytes / sizeof(std::uint64_t)];
      std::size_t bytes = (grid.buffers.size() + grid.words.size()) * sizeof *block;
      if (bytes > sizeof block) {
        throw device_error("a kernel has " + std::to_string(bytes) +
                           " bytes of parameters, and the limit is " + std::to_string(sizeof block));
      }
      std::ranges::copy(grid.words, std::ranges::transform(grid.buffers, block, to_pointer).out);
      void* keys[] = {as_pointer(parameter_buffer_key), block, as_pointer(parameter_size_key), &bytes,
                      as_pointer(api_.values.last_parameter_key)};
      api_.check(api_.launch, static_cast<const loaded_module&>(grid.code).functions[grid.entry], grid.groups,
                 1U, 1U, grid.group_size, 1U, 1U, 0U, stream_, nullptr, bytes ? keys : nullptr);
    });
  }

  device_address flags() override { return {as_pointer(flags_on_device_)}; }

  void set_cancelled(bool on) noexcept override {
    if (!driver::has_shut_down()) std::atomic_ref(flags_[1]).store(on, std::memory_order_release);
  }

  bool finish() override {
    submit([&] { api_.check(api_.wait_for_stream, stream_); });
    draining().recycle();
    filling().recycle();
    if (!flags_[0]) return false;
    flags_[0] = 0;
    return true;
  }

  void* native() override { return stream_; }

private:
  /// A caller that sees an exception may free the targets of its downloads, so those are forgotten. The
  /// buffers stay taken until a wait succeeds.
  template <class Work>
  void submit(Work work) {
    try {
      device_.run(work);
    } catch (...) {
      for (staging_buffer& buffer : buffers_) buffer.deliveries.clear();
      throw;
    }
  }

  /// For calls whose first parameter receives what they make, and holds anything if they fail.
  template <class Call, class... Arguments>
  handle create(const Call& what, Arguments... arguments) const {
    handle made = nullptr;
    api_.check(what, &made, arguments...);
    return made;
  }

  /// Calls `transfer(offset, staged, size)` for each piece.
  template <class Transfer>
  void in_pieces(std::size_t bytes, Transfer transfer) {
    submit([&] {
      for (std::size_t offset = 0; offset < bytes; offset += staging_bytes) {
        const std::size_t size = std::min(bytes - offset, staging_bytes);
        transfer(offset, reserve(size), size);
      }
    });
  }

  std::byte* reserve(std::size_t bytes) {
    if (filling().used + bytes > staging_bytes) swap_buffers();
    staging_buffer& buffer = filling();
    if (!buffer.memory) buffer.memory = create(api_.allocate_pinned, staging_bytes, 0U);
    std::byte* place = static_cast<std::byte*>(buffer.memory) + buffer.used;
    buffer.used += (bytes + cache_line - 1) / cache_line * cache_line;
    return place;
  }

  void swap_buffers() {
    if (!filling().drained) filling().drained = create(api_.make_event, event_without_timing);
    api_.check(api_.record_event, filling().drained, stream_);
    if (draining().used) api_.check(api_.wait_for_event, draining().drained);
    draining().recycle();
    filling_ = 1 - filling_;
  }

  staging_buffer& filling() { return buffers_[filling_]; }
  staging_buffer& draining() { return buffers_[1 - filling_]; }

  const connection device_;
  const driver& api_;
  handle stream_ = nullptr;
  std::uint32_t* flags_ = nullptr; ///< in host memory, so that reading them takes no transfer
  device_pointer flags_on_device_ = 0;
  staging_buffer buffers_[2];
  int filling_ = 0;
};

} // namespace

std::unique_ptr<gpu_stream> make_stream(connection device) {
  auto made = std::make_unique<stream>(device);
  made->open();
  return made;
}

} // namespace ferry::detail::cuda
