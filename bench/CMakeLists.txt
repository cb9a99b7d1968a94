# `benchmarks` builds `compare` and one program per contestant. To add a row, list it in rows.hpp and register
# it in a Ferry source and in an OpenMP source. The OpenMP sources also make the serial reference.
# `device_benchmarks` builds only what `compare --device` needs.
set(ferry_sources standard/ferry.cpp groups/ferry.cpp untuned/ferry.cpp start/first_launch.cpp)
set(row_sources standard/stream_rows.cpp standard/peer_rows.cpp standard/launch_rows.cpp)
set(host_sources ${row_sources} standard/host_memory.cpp)
set(openmp_sources standard/openmp.cpp ${host_sources} untuned/openmp.cpp)

set(peer_flags -O3 -march=native -fno-math-errno)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND peer_flags -mprefer-vector-width=512)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
include_directories(.)
find_package(CLI11 REQUIRED)
find_package(OpenMP COMPONENTS CXX)
find_program(BENCH_GXX g++)
find_program(BENCH_ISPC ispc HINTS "${PROJECT_BINARY_DIR}/peers/bin")

add_custom_target(benchmarks)
add_custom_target(device_benchmarks)

add_library(bench_harness STATIC EXCLUDE_FROM_ALL harness/contestant.cpp)
set_target_properties(bench_harness PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(bench_harness PRIVATE CLI11::CLI11)

function(add_bench_program name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(benchmarks bench_${name})
endfunction()

function(add_contestant name)
  add_bench_program(${name} ${ARGN})
  target_link_libraries(bench_${name} PRIVATE bench_harness)
endfunction()

add_bench_program(compare driver/contests.cpp driver/main.cpp driver/process.cpp driver/race.cpp driver/table.cpp)
target_link_libraries(bench_compare PRIVATE CLI11::CLI11)
set_source_files_properties(driver/contests.cpp PROPERTIES COMPILE_DEFINITIONS
  "BENCH_CLANG=\"${CMAKE_CXX_COMPILER}\";BENCH_SOURCES=\"${CMAKE_CURRENT_SOURCE_DIR}\"")

add_contestant(ferry harness/ferry_main.cpp ${ferry_sources})
ferry_use_plugin(bench_ferry)
# It finds libferry in ../lib, wherever the two folders are moved.
set_target_properties(bench_ferry PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

add_contestant(serial harness/peer_main.cpp ${openmp_sources} groups/reference.cpp)

if(OpenMP_CXX_FOUND)
  add_library(bench_openmp INTERFACE)
  target_link_libraries(bench_openmp INTERFACE OpenMP::OpenMP_CXX)
  # On some CPUs clang declines a `simd`, and would warn.
  target_compile_options(bench_openmp INTERFACE ${peer_flags} -Wno-pass-failed)

  add_contestant(openmp_clang harness/peer_main.cpp ${openmp_sources})
  target_link_libraries(bench_openmp_clang PRIVATE bench_openmp)
  # Gives clang vector exp and log. g++ uses this library only under -ffast-math.
  find_library(BENCH_MVEC mvec)
  if(BENCH_MVEC)
    target_compile_options(bench_openmp_clang PRIVATE -fveclib=libmvec)
    target_link_libraries(bench_openmp_clang PRIVATE "${BENCH_MVEC}")
  endif()

  # A target even without ISPC, so that clang-tidy sees it.
  add_library(bench_ispc_loops OBJECT EXCLUDE_FROM_ALL standard/ispc.cpp)
  target_link_libraries(bench_ispc_loops PUBLIC bench_openmp)
  if(BENCH_ISPC)
    add_custom_command(
      OUTPUT kernels.o
      COMMAND "${BENCH_ISPC}" -O3 --target=host --pic --wno-perf
              "${CMAKE_CURRENT_SOURCE_DIR}/standard/kernels.ispc" -o kernels.o
      DEPENDS standard/kernels.ispc
      VERBATIM)
    add_contestant(ispc harness/peer_main.cpp ${host_sources} "${CMAKE_CURRENT_BINARY_DIR}/kernels.o")
    target_link_libraries(bench_ispc PRIVATE bench_ispc_loops)
  endif()
endif()

# CMake has one C++ compiler per build, so g++ runs as a custom command.
if(BENCH_GXX)
  foreach(source harness/peer_main.cpp ${openmp_sources})
    string(MAKE_C_IDENTIFIER "gcc_${source}" stem)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${stem}.o")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND "${BENCH_GXX}" -std=c++20 -fopenmp ${peer_flags} -ffp-contract=fast -Wall -Wextra
              -I "${CMAKE_CURRENT_SOURCE_DIR}" -MD -MF "${object}.d"
              -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o "${object}"
      DEPENDS ${source}
      DEPFILE "${object}.d"
      VERBATIM)
    list(APPEND gcc_objects "${object}")
  endforeach()
  add_custom_command(
    OUTPUT openmp_gcc
    COMMAND "${BENCH_GXX}" -fopenmp ${gcc_objects} $<TARGET_FILE:bench_harness> -o openmp_gcc
    DEPENDS ${gcc_objects} bench_harness
    VERBATIM)
  add_custom_target(bench_openmp_gcc DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/openmp_gcc")
  add_dependencies(benchmarks bench_openmp_gcc)
endif()

include(device/peers.cmake)
include(start/programs.cmake)
