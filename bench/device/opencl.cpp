// Builds and launches kernels.cl.
#include "device/opencl_support.hpp"
#include "groups/inputs.hpp"
#include "groups/loops.hpp"
#include "standard/loops.hpp"
#include "standard/peer_memory.hpp"

#include <array>
#include <numeric>

namespace bench::loops {
namespace {

using opencl::check;

constexpr char workloads[] = {
#include "kernels.inc"
};

constexpr std::size_t dot_group = 256;

cl_program build_program(std::string_view source) {
  const char* text = source.data();
  const std::size_t length = source.size();
  cl_program program = opencl::create("clCreateProgramWithSource", clCreateProgramWithSource,
                                      opencl::context(), 1, &text, &length);
  std::string options =
      "-DDOT_GROUP=" + std::to_string(dot_group) + " -DTILE=" + std::to_string(inputs::tile) +
      " -DGROUP=" + std::to_string(inputs::group_size) + " -DIS_GPU=" + std::to_string(opencl::is_gpu());
  if (opencl::device_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
      CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  if (clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr) == CL_SUCCESS) return program;
  std::vector<char> log(1 << 20);
  clGetProgramBuildInfo(program, opencl::device(), CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
  throw std::runtime_error(std::string("the kernels did not build: ") + log.data());
}

cl_program workloads_program() {
  static cl_program only = build_program({workloads, sizeof workloads});
  return only;
}

using sizes = std::array<std::size_t, 2>;

/// The items along x and y. Where `group` does not divide them, the driver chooses one.
struct range {
  sizes items, group;
};

range line_of(int n) { return {{std::size_t(n), 1}, {256, 1}}; }
range grid_of(int h, int w) { return {{std::size_t(w), std::size_t(h)}, {32, 8}}; }

class kernel {
public:
  explicit kernel(const char* name, cl_program program = workloads_program())
      : handle_(opencl::create("clCreateKernel", clCreateKernel, program, name)) {}

  template <class... Arguments>
  void operator()(range whole, Arguments... arguments) const {
    cl_uint index = 0;
    (check(clSetKernelArg(handle_, index++, sizeof(Arguments), static_cast<const void*>(&arguments)),
           "clSetKernelArg"),
     ...);
    const auto [items, group] = whole;
    const bool fits = items[0] % group[0] == 0 && items[1] % group[1] == 0;
    check(clEnqueueNDRangeKernel(opencl::queue(), handle_, items[1] > 1 ? 2 : 1, nullptr, items.data(),
                                 fits ? group.data() : nullptr, 0, nullptr, nullptr),
          "clEnqueueNDRangeKernel");
  }

private:
  cl_kernel handle_;
};

} // namespace

void triad(int n, float scale, const float* b, const float* c, float* a) {
  static const kernel run("triad");
  run(line_of(n), scale, b, c, a);
}

float dot(int n, const float* a, const float* b) {
  static const kernel run("dot_product");
  static const std::size_t groups = 8 * opencl::device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
  static void* const sums = memory::allocate(groups * sizeof(float));
  run({{groups * dot_group, 1}, {dot_group, 1}}, n, a, b, sums);
  std::vector<float> on_host(groups);
  memory::read(on_host.data(), sums, 0, groups * sizeof(float));
  return std::accumulate(on_host.begin(), on_host.end(), 0.f);
}

void mandelbrot(int h, int w, int limit, int* image) {
  static const kernel run("mandelbrot");
  run(grid_of(h, w), h, w, limit, image);
}

void black_scholes(int n, float rate, float volatility, const float* spot, const float* strike,
                   const float* years, float* price) {
  static const kernel run("black_scholes");
  run(line_of(n), rate, volatility, spot, strike, years, price);
}

void nbody(int n, float softening, const float* x, const float* y, const float* z, const float* mass,
           float* ax, float* ay, float* az) {
  static const kernel run("nbody");
  run(line_of(n), n, softening, x, y, z, mass, ax, ay, az);
}

void life(int h, int w, const std::uint8_t* cells, std::uint8_t* next) {
  static const kernel run("life");
  run(grid_of(h, w), h, w, cells, next);
}

void heat_step(int h, int w, const float* u, float* next) {
  static const kernel run("heat_step");
  run(grid_of(h, w), h, w, u, next);
}

void matmul(int n, const float* a, const float* b, float* c) {
  static const kernel run("matmul");
  run(grid_of(n, n), n, a, b, c);
}

void kmeans(int n, int dimension, int k, const float* points, const float* centres, int* label) {
  static const kernel run("kmeans");
  run(line_of(n), dimension, k, points, centres, label);
}

void group_matmul(int n, const float* a, const float* b, float* c) {
  static const kernel run("group_matmul");
  run({{std::size_t(n), std::size_t(n)}, {inputs::tile, inputs::tile}}, n, a, b, c);
}

void tree_sum(int n, const float* values, float* totals) {
  static const kernel run("tree_sum");
  run(line_of(n), values, totals);
}

void group_scan(int n, const float* values, float* running) {
  static const kernel run("group_scan");
  run(line_of(n), values, running);
}

void histogram(int groups, int n, const std::uint8_t* bytes, int* counts) {
  static const kernel run("histogram");
  run(line_of(groups * inputs::group_size), n, bytes, counts);
}

// It is a program of its own, so that its first launch builds one kernel, as Ferry's does.
void increment(int n, int* count) {
  static const kernel run(
      "increment",
      build_program("kernel void increment(global int* restrict count) { count[get_global_id(0)] += 1; }"));
  run(line_of(n), count);
  memory::wait();
}

} // namespace bench::loops
