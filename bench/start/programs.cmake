# What the group `start` runs whole, and the contestant that measures it.
add_contestant(meter start/meter.cpp driver/process.cpp)
add_dependencies(benchmarks ferry++)

add_bench_program(small_ferry start/small_ferry.cpp)
ferry_use_plugin(bench_small_ferry)

if(OpenMP_CXX_FOUND)
  add_bench_program(small_clang start/small_openmp.cpp)
  target_link_libraries(bench_small_clang PRIVATE OpenMP::OpenMP_CXX)
endif()

if(BENCH_GXX)
  add_custom_command(
    OUTPUT small_gcc
    COMMAND "${BENCH_GXX}" -std=c++20 -O2 -fopenmp "${CMAKE_CURRENT_SOURCE_DIR}/start/small_openmp.cpp" -o small_gcc
    DEPENDS start/small_openmp.cpp
    VERBATIM)
  add_custom_target(bench_small_gcc DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/small_gcc")
  add_dependencies(benchmarks bench_small_gcc)
endif()
