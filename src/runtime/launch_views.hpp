// What the runtime tells the compiler of a launch.
#pragma once

#include "runtime/variant.hpp"

#include <deque>
#include <map>

namespace ferry::detail {

/// The request for a variant like `model`, but for its view.
compile_request request_for(const variant& model, const stage_use& use);

/// For a launch that waits for the compiler.
class live_view final : public launch_view {
public:
  live_view(const stage& code, const void* closure) : code_(code), closure_(closure) {}

  region region_of(std::uint32_t capture) const override;
  std::optional<std::uint64_t> read(const field& place, const void* const* symbols) const override;
  exported_function find_export(const void* address) const override;
  bool is_in_array(std::uintptr_t address) const override;

private:
  const stage& code_;
  const void* closure_;
};

/// A copy of all that compiling `model` again takes. It outlasts the launch, and even the kernel's library.
class launch_snapshot final : public launch_view {
public:
  launch_snapshot(const variant& model, const stage_use& use);
  launch_snapshot(const launch_snapshot&) = delete;

  region region_of(std::uint32_t capture) const override { return regions_[capture]; }
  std::optional<std::uint64_t> read(const field& place, const void* const* symbols) const override;
  exported_function find_export(const void* address) const override;
  bool is_in_array(std::uintptr_t address) const override;

  compile_request request;

private:
  const char* keep(std::string_view text) { return texts_.emplace_back(text).c_str(); }
  embedded_module keep(const embedded_module& module);
  const stage* keep(const stage& code);

  std::vector<region> regions_;
  std::vector<known_field> values_;
  std::vector<const void*> symbols_;
  std::vector<std::uintptr_t> in_arrays_;
  std::map<const void*, exported_function> exports_;

  // What `request` and `exports_` point to.
  std::deque<std::string> texts_;
  std::deque<std::vector<const void*>> tables_;
  std::deque<std::vector<capture>> captures_;
  std::deque<stage> stages_;
  std::map<const embedded_module*, embedded_module> modules_;
};

} // namespace ferry::detail
