# A stand-in for the CUDA and HIP drivers; driver/control.hpp says how to use it. Tests that run on it depend on
# the target `stand_in`, and have FERRY_STAND_IN_FOLDER in LD_LIBRARY_PATH.
set(FERRY_STAND_IN_FOLDER "${CMAKE_CURRENT_BINARY_DIR}/lib" CACHE INTERNAL "")
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

add_library(stand_in_emulator OBJECT EXCLUDE_FROM_ALL emulator/fiber.cpp emulator/grid.cpp emulator/image.cpp
                                                      emulator/jit.cpp emulator/rewrite.cpp)
target_link_libraries(stand_in_emulator PRIVATE ferry_llvm_headers)
set(hidden_code POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
set_target_properties(stand_in_emulator PROPERTIES ${hidden_code})

# add_stand_in(TARGET FILE VENDOR_SOURCE [DEFINITION])
function(add_stand_in target file vendor_source)
  add_library(${target} MODULE EXCLUDE_FROM_ALL driver/memory.cpp driver/modules.cpp driver/state.cpp
                                                driver/streams.cpp driver/${vendor_source})
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  set_target_properties(${target} PROPERTIES ${hidden_code} PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
                                             LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  target_include_directories(${target} PRIVATE .)
  target_compile_definitions(${target} PRIVATE ${ARGN})
  target_link_libraries(${target} PRIVATE stand_in_emulator LLVM)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete,-z,defs,-Bsymbolic,-soname,${name})
endfunction()

add_stand_in(stand_in_cuda lib/libcuda.so.1 cuda.cpp)
add_stand_in(stand_in_hip lib/libamdhip64.so.7 hip.cpp STAND_IN_HIP=7)
add_custom_target(stand_in)
add_dependencies(stand_in stand_in_cuda stand_in_hip)
add_dependencies(tests stand_in)
