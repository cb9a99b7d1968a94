cmake_minimum_required(VERSION 3.25)
project(Ferry VERSION 0.2.0 LANGUAGES C CXX)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "Ferry builds with clang 22. Run ./dev build, or cmake --preset release.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
add_compile_options(-Wall -Wextra)
add_link_options(-fuse-ld=lld)

add_subdirectory(src)
add_subdirectory(tools)
include(cmake/package.cmake)

# What follows uses Ferry as a user would, from the build tree.
set(FERRY_PREFIX "${PROJECT_BINARY_DIR}")
include(cmake/programs.cmake)
enable_testing()
add_subdirectory(examples)
add_subdirectory(bench)
add_subdirectory(tests)
include(cmake/bundle.cmake)
