#pragma once

#include "runtime/backend.hpp"
#include "runtime/gpu_context.hpp"

namespace ferry::detail::gpu {

/// Any GPU, over its driver's thin layer.
class gpu_backend final : public backend {
public:
  gpu_backend(gpu_device& driver, device_kind kind, const std::string& id, holder_set holder);

  const device_info& info() override { return info_; }
  gpu_context* context() override { return &context_; }
  std::unique_ptr<program> load(const variant& compiled) override;
  bool fits(const variant& candidate, const stage_use& use) const override;
  bool run(command& ready) override;

private:
  gpu_context context_;
  device_info info_;
};

} // namespace ferry::detail::gpu
