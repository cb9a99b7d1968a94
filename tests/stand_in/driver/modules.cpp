// Loading code and launching it.
#include "emulator/grid.hpp"
#include "emulator/image.hpp"
#include "emulator/jit.hpp"
#include "memory.hpp"
#include "streams.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

namespace stand_in {
namespace {

struct function {
  handle owner;
  std::shared_ptr<const kernel> code;
};

struct loaded_module {
  std::vector<kernel> entries;
  std::map<std::string, std::pair<address, std::size_t>> variables;
};

auto& modules = *new handle_table<loaded_module>("modules");
auto& functions = *new handle_table<function>("functions");

/// PTX runs on later devices too, and a code object only on its own.
bool runs_on(const std::string& architecture, const std::string& device) {
  if (is_hip) return architecture == device.substr(0, device.find(':'));
  return std::stoi(architecture.substr(3)) <= std::stoi(device.substr(3));
}

loaded_module load(const void* start, const std::string& device) {
  const image code = is_hip ? read_code_object(start) : read_ptx(start);
  if (const std::string folder = setting("STAND_IN_SAVE"); !folder.empty())
    save(code, folder, is_hip ? ".hsaco" : ".ptx");
  if (!runs_on(code.architecture, device))
    throw failure{no_binary_for_gpu, "code for " + code.architecture + " does not run on " + device};
  loaded_module loaded;
  loaded.entries =
      compile(code.ir, is_hip ? "amdgcn" : "nvptx64", [&](const std::string& name, std::size_t size) {
        const std::lock_guard lock(driver().mutex);
        return (loaded.variables[name] = {allocate_for_module(size), size}).first;
      });
  return loaded;
}

void write_log(const std::string& text, unsigned count, const int* options, void** values) {
  constexpr int error_log = 5, error_log_size = 6;
  const auto option = [&](int which) {
    return values + (std::find(options, options + count, which) - options);
  };
  void **log = option(error_log), **size = option(error_log_size);
  if (log == values + count) return;
  require(size != values + count, "the error log has no size");
  std::snprintf(static_cast<char*>(*log), reinterpret_cast<std::uintptr_t>(*size), "%s", text.c_str());
}

/// HIP documents only the block in `extra`.
std::vector<std::uint64_t> read_parameters(std::size_t count, void** each, void** extra) {
  std::vector<std::uint64_t> parameters(count);
  if (each) {
    require(!extra && !is_hip, "the parameters must be in `extra` alone");
    for (std::size_t k = 0; k < count; ++k) std::memcpy(&parameters[k], each[k], sizeof parameters[k]);
    return parameters;
  }
  constexpr std::uintptr_t block_key = 1, size_key = 2, last_key = is_hip ? 3 : 0;
  const auto key = [&](int k) { return reinterpret_cast<std::uintptr_t>(extra[k]); };
  require(!extra || (key(0) == block_key && key(2) == size_key && key(4) == last_key),
          "`extra` is malformed");
  const std::size_t size = extra ? *static_cast<const std::size_t*>(extra[3]) : 0;
  require(size == count * sizeof(std::uint64_t), "the size of the parameters is not the entry's");
  if (size) std::memcpy(parameters.data(), extra[1], size);
  return parameters;
}

std::vector<region*> regions_given_to(const grid& work) {
  std::vector<region*> given;
  for (std::size_t k = 0; k < work.parameters.size(); ++k) {
    region* in = work.code->is_pointer[k] ? region_near(work.parameters[k]) : nullptr;
    if (in && in->size) given.push_back(in);
  }
  return given;
}

} // namespace

STAND_IN_CALL(cuModuleLoadDataEx, hipModuleLoadDataEx)
(handle* made, const void* start, unsigned count, int* options, void** values) {
  return enter(__func__, needs::context, [&] {
    const std::string device = current_device().architecture;
    try {
      *made = modules.add([&] {
        const on_device unlocked;
        return load(start, device);
      }());
    } catch (const failure& rejected) {
      if (is_hip) throw;
      write_log(rejected.text, count, options, values);
      throw failure{invalid_ptx};
    }
  });
}

STAND_IN_CALL(cuModuleUnload, hipModuleUnload)(handle loaded) {
  return enter(__func__, needs::context, [&] { modules.remove(loaded); });
}

STAND_IN_CALL(cuModuleGetFunction, hipModuleGetFunction)(handle* found, handle loaded, const char* name) {
  return enter(__func__, needs::context, [&] {
    const auto entry = std::ranges::find(modules[loaded].entries, name, &kernel::name);
    if (entry == modules[loaded].entries.end()) throw failure{not_found};
    *found = functions.add({loaded, std::make_shared<kernel>(*entry)});
  });
}

STAND_IN_CALL(cuModuleGetGlobal_v2, hipModuleGetGlobal)(address* start, std::size_t* size, handle loaded,
                                                        const char* name) {
  return enter(__func__, needs::context, [&] {
    const auto found = modules[loaded].variables.find(name);
    if (found == modules[loaded].variables.end()) throw failure{not_found};
    std::tie(*start, *size) = found->second;
  });
}

STAND_IN_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor)
(int* groups, handle entry, int size, std::size_t shared_bytes) {
  return enter(__func__, needs::context, [&] {
    require(size > 0 && unsigned(size) <= functions[entry].code->max_group && shared_bytes == 0,
            "the group does not fit the entry");
    *groups = std::min(32, 2048 / size);
  });
}

STAND_IN_CALL(cuLaunchKernel, hipModuleLaunchKernel)
(handle entry, unsigned groups, unsigned groups_y, unsigned groups_z, unsigned size, unsigned size_y,
 unsigned size_z, unsigned shared_bytes, handle queue, void** each, void** extra) {
  return enter(__func__, needs::context, [&] {
    modules[functions[entry].owner]; // which must still be loaded
    const kernel& code = *functions[entry].code;
    require(groups_y == 1 && groups_z == 1 && size_y == 1 && size_z == 1 && shared_bytes == 0,
            "the stand-in has only grids of one dimension, with no dynamic shared memory");
    require(groups > 0 && groups < 1U << 31, "the number of groups is out of range");
    require(size >= code.min_group && size <= std::min<unsigned>(code.max_group, max_group),
            "the size of a group is out of the entry's range");
    require(!is_hip || std::uint64_t{groups} * size >> 32 == 0, "the grid has 2^32 threads or more");
    const grid work{&code,
                    read_parameters(code.is_pointer.size(), each, extra),
                    groups,
                    size,
                    current_device().lanes(),
                    current_context()};
    enqueue(queue, {regions_given_to(work), [work] { run(work); }, true});
  });
}

} // namespace stand_in
