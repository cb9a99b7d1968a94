#include "backends/opencl/device.hpp"

#include "backends/opencl/host_state.hpp"
#include "backends/opencl/module.hpp"
#include "backends/opencl/stream.hpp"
#include "runtime/host_memory.hpp"

#include <ferry/error.hpp>

#include <algorithm>

namespace ferry::detail::opencl {
namespace {

constexpr std::string_view spirv_magic = "\x03\x02\x23\x07";

/// Zero if the driver does not know.
template <class T>
T property(cl_device_id id, cl_device_info name) {
  T value{};
  clGetDeviceInfo(id, name, sizeof value, &value, nullptr);
  return value;
}

template <class T>
T property(cl_mem buffer, cl_mem_info name) {
  T value{};
  clGetMemObjectInfo(buffer, name, sizeof(T), &value, nullptr); // NOLINT(bugprone-sizeof-expression)
  return value;
}

std::string text_property(cl_device_id id, cl_device_info name) {
  return query_text([&](auto... rest) { return clGetDeviceInfo(id, name, rest...); });
}

bool has_extension(cl_device_id id, const std::string& name) {
  return (' ' + text_property(id, CL_DEVICE_EXTENSIONS) + ' ').find(' ' + name + ' ') != std::string::npos;
}

/// Doubles, where there are any, must have all of these.
std::string shortcoming_of(cl_device_fp_config floats) {
  if (!(floats & CL_FP_DENORM)) return "it flushes subnormal numbers to zero";
  if (!(floats & CL_FP_ROUND_TO_NEAREST)) return "it does not round to nearest";
  if (!(floats & CL_FP_INF_NAN)) return "it lacks infinities and NaN";
  if (!(floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)) return "it does not round division correctly";
  return {};
}

int largest_group(cl_device_id id) {
  std::vector<std::size_t> sizes(std::max(property<cl_uint>(id, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 1U));
  clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, std::span(sizes).size_bytes(), sizes.data(), nullptr);
  return int(std::min(sizes[0], property<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE)));
}

bool means_exhaustion(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
         status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
}

/// A driver on a CPU would take small pages, which are slow to fault in and to stream through.
cl_mem create_in_huge_pages(cl_context context, std::size_t bytes, cl_int& status) {
  constexpr std::size_t page = 4096; // Intel's driver uses memory in place only if it starts on one
  const auto release = [](cl_mem, void* held) {
    release_memory(*std::unique_ptr<memory_block>(static_cast<memory_block*>(held)));
  };
  auto* block = new memory_block(allocate_memory(bytes, page, false));
  status = CL_OUT_OF_HOST_MEMORY;
  owned<cl_mem> buffer(block->data ? clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, block->data, &status)
                                   : nullptr);
  if (buffer) status = clSetMemObjectDestructorCallback(buffer.get(), release, block);
  if (status == CL_SUCCESS) return buffer.release();
  buffer.reset();
  if (block->data) release_memory(*block);
  delete block;
  return nullptr;
}

} // namespace

std::string name_of(cl_device_id id) { return text_property(id, CL_DEVICE_NAME); }

std::string why_unusable(cl_device_id id) {
  const std::string version = text_property(id, CL_DEVICE_OPENCL_C_VERSION);
  if (!property<cl_bool>(id, CL_DEVICE_AVAILABLE)) return "it is not available";
  if (!property<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE)) return "it has no compiler";
  if (version < "OpenCL C 1.2") return "it lacks OpenCL C 1.2";
  if (property<cl_uint>(id, CL_DEVICE_ADDRESS_BITS) != 64) return "its addresses do not have 64 bits";
  if (!property<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE)) return "it is big-endian";
  if (!has_extension(id, "cl_khr_int64_base_atomics")) return "it lacks 64-bit atomics";
  return {};
}

device::device(const platform& owner, cl_device_id id, bool allow_spirv) : platform_(owner), id_(id) {
  // SPIR-V has one capability for both sets of 64-bit atomics.
  if (allow_spirv && has_extension(id, "cl_khr_il_program") &&
      has_extension(id, "cl_khr_int64_extended_atomics") &&
      text_property(id, CL_DEVICE_IL_VERSION_KHR).find("SPIR-V_1.") != std::string::npos)
    create_from_spirv_ = reinterpret_cast<clCreateProgramWithILKHR_fn>(
        owner.find_function(owner.id, "clCreateProgramWithILKHR"));

  const auto floats = property<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  build_options_ = "-cl-std=CL1.2 -w";
  if (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
    build_options_ += " -cl-fp32-correctly-rounded-divide-sqrt";

  // Oclgrind's optimizer makes intrinsics that its interpreter lacks, and it tells atomic loads from races
  // only if they write.
  if (name_of(id).starts_with("Oclgrind")) build_options_ += " -cl-opt-disable -DFERRY_FINDS_RACES";

  // A simulator claims every type, and is treated as a GPU.
  const auto type = property<cl_device_type>(id, CL_DEVICE_TYPE);
  const bool is_cpu = (type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU);
  description_ = {.name = name_of(id),
                  .spec = {.format = create_from_spirv_ ? gpu_format::spirv : gpu_format::opencl_c,
                           .max_group = largest_group(id),
                           .max_parameter_bytes = property<std::size_t>(id, CL_DEVICE_MAX_PARAMETER_SIZE),
                           .max_shared_bytes = std::min<std::size_t>(
                               property<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE), 64 << 10),
                           .has_doubles = has_extension(id, "cl_khr_fp64"),
                           .has_fma = (floats & CL_FP_FMA) != 0,
                           .is_cpu = is_cpu},
                  .memory = property<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE),
                  .max_allocation = property<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                  .compute_units = int(property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS)),
                  .live_flags = is_cpu,
                  .shortcoming = shortcoming_of(floats)};
}

cl_context device::context() {
  const std::lock_guard lock(context_mutex_);
  if (!context_) {
    const kept_host_state kept;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                reinterpret_cast<cl_context_properties>(platform_.id), 0};
    context_ = create("clCreateContext", platform_.create_context, properties, 1, &id_, nullptr, nullptr);
  }
  return context_;
}

owned<cl_command_queue> device::make_queue() {
  const kept_host_state kept;
  return owned<cl_command_queue>(create("clCreateCommandQueue", clCreateCommandQueue, context(), id_, 0));
}

/// Most drivers find memory for a buffer at its first use, which is too late to make room.
cl_int device::commit(cl_mem buffer) {
  const std::lock_guard lock(commit_mutex_);
  if (!commit_queue_) commit_queue_ = make_queue();
  const cl_int status = clEnqueueMigrateMemObjects(
      commit_queue_.get(), 1, &buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr);
  return status == CL_SUCCESS ? clFinish(commit_queue_.get()) : status;
}

void* device::allocate(std::size_t bytes) {
  if (bytes > description_.max_allocation) return nullptr;
  // An atomic operation on a byte touches its whole word.
  bytes = std::max<std::size_t>((bytes + 3) / 4 * 4, 4);
  cl_int status = CL_SUCCESS;
  owned<cl_mem> buffer(description_.spec.is_cpu && bytes >= huge_page
                           ? create_in_huge_pages(context(), bytes, status)
                           : clCreateBuffer(context(), CL_MEM_READ_WRITE, bytes, nullptr, &status));
  if (means_exhaustion(status)) return nullptr;
  check("clCreateBuffer", status);

  if (!description_.spec.is_cpu) {
    status = commit(buffer.get());
    if (means_exhaustion(status)) return nullptr;
    check("clEnqueueMigrateMemObjects", status);
  }
  if (allocated_.fetch_add(bytes) + bytes <= description_.memory) return buffer.release();
  allocated_ -= bytes;
  return nullptr;
}

void device::release(void* buffer) noexcept {
  const owned<cl_mem> released(static_cast<cl_mem>(buffer));
  if (released) allocated_ -= property<std::size_t>(released.get(), CL_MEM_SIZE);
}

void device::check_foreign(void* buffer, std::size_t bytes) {
  const auto memory = static_cast<cl_mem>(buffer);
  if (!memory || property<cl_mem_object_type>(memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER ||
      property<cl_context>(memory, CL_MEM_CONTEXT) != context())
    throw usage_error("adopt: this is not a cl_mem buffer in the context that Ferry uses for " +
                      description_.name);
  if (const auto size = property<std::size_t>(memory, CL_MEM_SIZE); size < bytes)
    throw usage_error("adopt: the cl_mem has " + std::to_string(size) + " bytes, and the array needs " +
                      std::to_string(bytes));
}

std::unique_ptr<gpu_module> device::load(std::string_view image, std::span<const std::string> entries) {
  const kept_host_state kept;
  const char* text = image.data();
  const std::size_t size = image.size();
  owned<cl_program> program(
      create_from_spirv_ && image.starts_with(spirv_magic)
          ? create("clCreateProgramWithILKHR", create_from_spirv_, context(), text, size)
          : create("clCreateProgramWithSource", clCreateProgramWithSource, context(), 1, &text, &size));
  return std::make_unique<module>(std::move(program), id_, build_options_, entries);
}

std::unique_ptr<gpu_stream> device::make_stream() {
  return opencl::make_stream(context(), make_queue(), description_.live_flags);
}

} // namespace ferry::detail::opencl
