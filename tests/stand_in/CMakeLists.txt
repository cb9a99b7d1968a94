# A stand-in for the CUDA and HIP drivers; driver/control.hpp says how to use it. Tests that run on it depend on
# the target `stand_in`, and have FERRY_STAND_IN_FOLDER in LD_LIBRARY_PATH.
set(FERRY_STAND_IN_FOLDER "${CMAKE_CURRENT_BINARY_DIR}/lib" CACHE INTERNAL "")
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

add_library(stand_in_emulator OBJECT EXCLUDE_FROM_ALL emulator/fiber.cpp emulator/grid.cpp emulator/image.cpp
                                                      emulator/jit.cpp emulator/rewrite.cpp)
target_link_libraries(stand_in_emulator PRIVATE ferry_llvm_headers)
set(hidden_code POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
set_target_properties(stand_in_emulator PROPERTIES ${hidden_code})

# add_driver(TARGET FOLDER FILE SOURCE...)
function(add_driver target folder file)
  add_library(${target} MODULE EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${target} PROPERTIES ${hidden_code} PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
                                             LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  target_link_options(${target} PRIVATE LINKER:-z,nodelete,-z,defs,-Bsymbolic,-soname,${file})
endfunction()

ferry_add_test_program(protocol protocol/breach_test.cpp protocol/discovery_test.cpp protocol/emulator_test.cpp
                       protocol/failure_test.cpp protocol/harness.cpp protocol/images.cpp protocol/launch_test.cpp
                       protocol/transfer_test.cpp)
set(ferry_headers "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
target_include_directories(protocol PRIVATE ${ferry_headers})
target_compile_definitions(protocol PRIVATE EMPTY_DRIVERS="${CMAKE_CURRENT_BINARY_DIR}/empty")
target_link_libraries(protocol PRIVATE GTest::gmock)

# add_stand_in(NAME VENDOR FOLDER FILE [DEFINITION]), and the protocol tests on it.
function(add_stand_in name vendor folder file)
  add_driver(stand_in_${name} ${folder} ${file} driver/memory.cpp driver/modules.cpp driver/state.cpp
             driver/streams.cpp driver/${vendor}.cpp)
  target_include_directories(stand_in_${name} PRIVATE .)
  target_compile_definitions(stand_in_${name} PRIVATE ${ARGN})
  target_link_libraries(stand_in_${name} PRIVATE stand_in_emulator LLVM)
  add_driver(empty_${name} empty ${file} driver/empty.cpp)
  add_dependencies(protocol ferry_${vendor} stand_in_${name} empty_${name})
  ferry_register_test(protocol.${name} protocol --gtest_brief=1 "$<TARGET_FILE:ferry_${vendor}>"
                      "$<TARGET_FILE:stand_in_${name}>")
endfunction()

add_stand_in(cuda cuda lib libcuda.so.1)
add_stand_in(hip hip lib libamdhip64.so.7 STAND_IN_HIP=7)
add_stand_in(hip5 hip rocm5 libamdhip64.so.5 STAND_IN_HIP=5)
add_custom_target(stand_in)
add_dependencies(stand_in stand_in_cuda stand_in_hip)

# Ferry's own declarations against the vendors' headers, where this machine has them.
find_path(FERRY_CUDA_HEADERS cuda.h HINTS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
find_path(FERRY_HIP_HEADERS hip/hip_runtime_api.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
foreach(vendor IN ITEMS cuda hip)
  string(TOUPPER FERRY_${vendor}_HEADERS folder)
  if(NOT ${folder})
    ferry_register_test(headers.${vendor} sh -c "exit 77")
    continue()
  endif()
  ferry_add_test_program(${vendor}_headers headers/${vendor}.cpp)
  target_include_directories(${vendor}_headers PRIVATE ${ferry_headers})
  target_include_directories(${vendor}_headers SYSTEM PRIVATE "${${folder}}")
  ferry_register_test(headers.${vendor} ${vendor}_headers)
endforeach()
