set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories("${CMAKE_CURRENT_SOURCE_DIR}")

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
add_library(ferry_llvm_headers INTERFACE)
target_include_directories(ferry_llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_include_directories(ferry_llvm_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")

# Stored code serves only the build that made it.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS *pp CMakeLists.txt "${PROJECT_SOURCE_DIR}/include/*pp")
add_custom_command(OUTPUT build_hash.inc
                   COMMAND "${CMAKE_COMMAND}" "-DFILES=${all_sources}" -DSALT=${LLVM_PACKAGE_VERSION}
                           -DOUTPUT=build_hash.inc -P "${PROJECT_SOURCE_DIR}/cmake/hash_files.cmake"
                   DEPENDS ${all_sources} VERBATIM)

# The runtime, the CPU back end and what all GPU back ends share.
# Its threads outlive any dlclose, so it is never unloaded.
file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp backends/cpu/*.cpp backends/gpu/*.cpp)
add_library(ferry_runtime SHARED ${runtime_sources} build_hash.inc)
target_include_directories(ferry_runtime PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(ferry_runtime PROPERTIES OUTPUT_NAME ferry EXPORT_NAME runtime
                                               SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(ferry_runtime PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                                "$<INSTALL_INTERFACE:include>")
target_compile_features(ferry_runtime PUBLIC cxx_std_20)
target_compile_options(ferry_runtime PRIVATE -flto=thin)
target_link_options(ferry_runtime PRIVATE -flto=thin LINKER:-z,nodelete,-z,defs,-Bsymbolic-functions)

# The plugin takes clang's and LLVM's symbols from the compiler that loads it.
file(GLOB plugin_sources CONFIGURE_DEPENDS plugin/*.cpp)
add_library(ferry_plugin MODULE ${plugin_sources})
set_target_properties(ferry_plugin PROPERTIES OUTPUT_NAME ferry-plugin EXPORT_NAME plugin)
target_compile_definitions(ferry_plugin PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(ferry_plugin PRIVATE ferry_llvm_headers)

set(plugin "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libferry-plugin.so")
set_source_files_properties(runtime/section_kernel.cpp PROPERTIES OBJECT_DEPENDS "${plugin}"
                            COMPILE_OPTIONS "-DFERRY_PLUGIN;-fplugin=${plugin};-fpass-plugin=${plugin}")
add_dependencies(ferry_runtime ferry_plugin)

add_subdirectory(compiler)

# Each GPU back end is a library of its own, which the runtime loads on demand.
add_custom_target(ferry_back_ends)
function(ferry_add_back_end name)
  add_library(ferry_${name} MODULE ${ARGN})
  set_target_properties(ferry_${name} PROPERTIES OUTPUT_NAME ferry-${name})
  target_include_directories(ferry_${name} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_link_options(ferry_${name} PRIVATE LINKER:-z,nodelete,-z,defs)
  add_dependencies(ferry_back_ends ferry_${name})
  install(TARGETS ferry_${name} LIBRARY DESTINATION lib)
endfunction()
add_subdirectory(backends/cuda)
add_subdirectory(backends/opencl)

# What a program that launches kernels links to.
add_library(ferry INTERFACE)
target_link_libraries(ferry INTERFACE ferry_runtime)
set(with_plugin "$<AND:$<COMPILE_LANG_AND_ID:CXX,Clang>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,22>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,23>>")
target_compile_options(ferry INTERFACE "$<${with_plugin}:-DFERRY_PLUGIN>"
                       "$<${with_plugin}:-fplugin=$<TARGET_FILE:$<TARGET_NAME:ferry_plugin>>>"
                       "$<${with_plugin}:-fpass-plugin=$<TARGET_FILE:$<TARGET_NAME:ferry_plugin>>>")
add_dependencies(ferry ferry_plugin ferry_compiler ferry_back_ends)
add_library(Ferry::ferry ALIAS ferry)
add_library(Ferry::runtime ALIAS ferry_runtime)
