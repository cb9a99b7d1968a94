#include "backends/cpu/dispatch.hpp"
#include "backends/cpu/machine.hpp"
#include "backends/cpu/memory.hpp"
#include "backends/cpu/program.hpp"

namespace ferry::detail {
namespace cpu {
namespace {

/// The calling thread is the queue: it takes part in the work, which is done when a call returns.
class cpu_backend final : public backend, queue {
public:
  const device_info& info() override {
    static const device_info* const once = new device_info(describe_machine());
    return *once;
  }

  memory_block allocate(std::size_t bytes, std::size_t alignment, bool zeroed) override {
    return allocate_memory(bytes, alignment, zeroed);
  }

  void release(const memory_block& block) noexcept override { release_memory(block); }

  std::unique_ptr<program> load(const variant& compiled) override {
    return std::make_unique<cpu_program>(compiled);
  }

  queue& default_queue() override { return *this; }

private:
  event launch(const command& ready) override {
    dispatch(ready, info().compute_units);
    return {};
  }

  event copy(void* to, const void* from, std::size_t bytes) override {
    std::memmove(to, from, bytes);
    return {};
  }

  void wait(event) override {}
};

constinit cpu_backend instance;

} // namespace
} // namespace cpu

backend& host_backend() { return cpu::instance; }

} // namespace ferry::detail
