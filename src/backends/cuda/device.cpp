#include "backends/cuda/device.hpp"

#include "backends/cuda/stream.hpp"
#include "common/gpu_abi.hpp"

#include <ferry/error.hpp>

#include <mutex>
#include <optional>

namespace ferry::detail::cuda {
namespace {

class device final : public gpu_device {
public:
  device(const driver& api, int ordinal) : api_(api), ordinal_(ordinal), description_(api.describe(ordinal)) {
    description_.spec.max_parameter_bytes = max_parameter_bytes;
    description_.max_allocation = description_.memory;
    description_.live_flags = true;
  }

  const gpu_description& describe() override { return description_; }

  void* allocate(std::size_t bytes) override {
    return connect().run([&]() -> void* {
      device_pointer memory = 0;
      const result code = api_.allocate(&memory, bytes);
      if (code == out_of_memory) return nullptr;
      if (code != success) api_.fail(api_.allocate.symbol, code);
      return as_pointer(memory);
    });
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): allocating the buffer has connected
  void release(void* buffer) noexcept override {
    if (buffer) connect().run_quietly([&] { api_.release(to_pointer({buffer})); });
  }

  void check_foreign(void* buffer, std::size_t bytes) override {
    connect().run([&] {
      const device_pointer first = to_pointer({buffer});
      if (!is_device_memory(first)) throw usage_error("the pointer is not to device memory");
      int owner = 0;
      api_.check(api_.pointer_attribute, &owner, device_ordinal_attribute, first);
      if (owner != ordinal_) throw usage_error("the pointer is to the memory of another device");

      device_pointer base = 0;
      std::size_t size = 0;
      api_.check(api_.address_range, &base, &size, first);
      if (const std::size_t room = base + size - first; room < bytes) {
        throw usage_error("the pointer has room for " + std::to_string(room) + " bytes, and " +
                          std::to_string(bytes) + " are needed");
      }
      // Even a plain cudaMemcpy may return before its bytes have arrived, and Ferry's streams do not wait for
      // it.
      api_.check(api_.wait_for_device);
    });
  }

  std::unique_ptr<gpu_module> load(std::string_view image, std::span<const std::string> entries) override {
    auto code = std::make_unique<loaded_module>();
    code->image = image;
    connect().run([&] {
      handle loaded = code->loaded = load_image(code->image);
      for (const std::string& entry : entries) {
        const result found = api_.find_function(&code->functions.emplace_back(), loaded, entry.c_str());
        if (found == success) continue;
        api_.unload_module(loaded);
        api_.fail(api_.find_function.symbol, found, entry);
      }
    });
    return code;
  }

  device_address tables_of(const gpu_module& code) override {
    if (description_.spec.format != gpu_format::ptx) return {};
    device_pointer start = 0;
    std::size_t bytes = 0;
    connect().run([&] {
      api_.check(api_.find_variable, &start, &bytes, static_cast<const loaded_module&>(code).loaded,
                 tables_symbol);
    });
    return {as_pointer(start)};
  }

  int resident_groups(const gpu_module& code, int group_size) override {
    int groups = 0;
    connect().run([&] {
      api_.check(api_.occupancy, &groups, static_cast<const loaded_module&>(code).functions.front(),
                 group_size, std::size_t{0});
    });
    return groups;
  }

  std::unique_ptr<gpu_stream> make_stream() override { return cuda::make_stream(connect()); }

private:
  connection connect() {
    const std::lock_guard lock(mutex_);
    if (!context_) {
      api_.require_running();
      context_ = api_.retain_context(ordinal_);
    }
    return {api_, *context_};
  }

  bool is_device_memory(device_pointer pointer) const {
    unsigned type = 0;
    const result code = api_.pointer_attribute(&type, memory_type_attribute, pointer);
    if (code == invalid_value) return false; // the driver has never heard of it
    if (code != success) api_.fail(api_.pointer_attribute.symbol, code);
    return type == api_.values.device_memory_type;
  }

  handle load_image(const std::string& image) const {
    // HIP ignores the options, and leaves the log empty.
    char log[4096] = {};
    int options[] = {error_log_option, error_log_size_option};
    void* values[] = {log, as_pointer(sizeof log)};
    handle loaded = nullptr;
    const result code = api_.load_module(&loaded, image.c_str(), std::size(options), options, values);
    if (code != success) api_.fail(api_.load_module.symbol, code, log);
    return loaded;
  }

  const driver& api_;
  const int ordinal_;
  gpu_description description_;
  std::mutex mutex_;
  std::optional<context> context_;
};

} // namespace

gpu_device* make_device(const driver& api, int ordinal) { return new device(api, ordinal); }

} // namespace ferry::detail::cuda
