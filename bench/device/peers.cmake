# The peers of `compare --device`. Each is built where its tools are found. None is tuned to this machine's CPU,
# so they can run on another.
add_contestant(sampled harness/peer_main.cpp device/sampled.cpp groups/reference.cpp)
add_dependencies(device_benchmarks bench_compare bench_ferry bench_serial bench_sampled)

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  # Made while configuring, so that the linter finds it before the benchmarks are built.
  set(INPUT "${CMAKE_CURRENT_SOURCE_DIR}/device/kernels.cl")
  set(OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/embedded/kernels.inc")
  include("${PROJECT_SOURCE_DIR}/cmake/list_bytes.cmake")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${INPUT}")
  add_contestant(opencl device/opencl.cpp device/opencl_memory.cpp ${row_sources} groups/peer_rows.cpp)
  # In a folder of its own, or the program `compare` would be taken for the standard header.
  target_include_directories(bench_opencl PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
  target_link_libraries(bench_opencl PRIVATE OpenCL::OpenCL)
  add_dependencies(device_benchmarks bench_opencl)
endif()

find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  return()
endif()

# sm_89 runs the code for sm_86, and later GPUs compile the PTX.
set(nvcc_flags -std=c++20 -O3 -gencode=arch=compute_90,code=compute_90)
foreach(version 75 80 86 90)
  list(APPEND nvcc_flags -gencode=arch=compute_${version},code=sm_${version})
endforeach()

# As a custom command, nvcc takes none of clang's flags, and clang-tidy does not see its sources.
function(compile_cuda name)
  add_custom_command(
    OUTPUT ${name}.cu.o
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" ${nvcc_flags} -Xcompiler=-fPIC,-Wall -I "${CMAKE_CURRENT_SOURCE_DIR}"
            -MD -MF ${name}.cu.d -c "${CMAKE_CURRENT_SOURCE_DIR}/device/${name}.cu"
            -o "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu.o"
    DEPENDS device/${name}.cu
    DEPFILE "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu.d"
    VERBATIM)
endfunction()

compile_cuda(cuda_memory)
add_library(bench_cuda_memory STATIC EXCLUDE_FROM_ALL cuda_memory.cu.o)
set_target_properties(bench_cuda_memory PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(bench_cuda_memory PUBLIC bench_harness CUDA::cudart_static)

# The program NAME, from device/NAME.cu and the sources that register its rows.
function(add_cuda_contestant name)
  compile_cuda(${name})
  add_bench_program(${name} ${name}.cu.o ${ARGN})
  set_target_properties(bench_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(bench_${name} PRIVATE bench_cuda_memory)
  add_dependencies(device_benchmarks bench_${name})
endfunction()

compile_cuda(cuda_groups)
add_cuda_contestant(cuda ${row_sources} groups/peer_rows.cpp cuda_groups.cu.o)
add_cuda_contestant(cub standard/stream_rows.cpp)
add_cuda_contestant(thrust standard/stream_rows.cpp)
add_cuda_contestant(cuda_copy)
add_cuda_contestant(cuda_driver standard/launch_rows.cpp)
