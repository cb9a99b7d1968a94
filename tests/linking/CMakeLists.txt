function(add_kernel_library name type factor)
  add_library(${name} ${type} EXCLUDE_FROM_ALL library.cpp)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_definitions(${name} PRIVATE LIBRARY_FACTOR=${factor})
  ferry_use_plugin(${name})
endfunction()

add_kernel_library(static_kernels STATIC 2)
add_kernel_library(shared_kernels SHARED 2)
add_kernel_library(module_3 MODULE 3)
add_kernel_library(module_5 MODULE 5)

ferry_add_test(linking_static SOURCES files_test.cpp helpers.cpp)
target_link_libraries(linking_static PRIVATE static_kernels)

ferry_add_test(linking_shared_unoptimized SOURCES files_test.cpp helpers.cpp)
target_link_libraries(linking_shared_unoptimized PRIVATE shared_kernels)
target_compile_options(linking_shared_unoptimized PRIVATE -O0)

foreach(kind IN ITEMS thin full)
  ferry_add_test(linking_lto_${kind} SOURCES files_test.cpp helpers.cpp library.cpp)
  target_compile_definitions(linking_lto_${kind} PRIVATE LIBRARY_FACTOR=2)
  target_compile_options(linking_lto_${kind} PRIVATE -flto=${kind} -ffunction-sections -fdata-sections)
  target_link_options(linking_lto_${kind} PRIVATE -flto=${kind} LINKER:--gc-sections)
endforeach()

add_library(eager_module MODULE EXCLUDE_FROM_ALL eager_module.cpp)
set_target_properties(eager_module PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
ferry_use_plugin(eager_module)

ferry_add_test_program(linking_modules modules_test.cpp)
target_compile_definitions(linking_modules PRIVATE MODULE_3="$<TARGET_FILE:module_3>"
                                                   MODULE_5="$<TARGET_FILE:module_5>"
                                                   EAGER_MODULE="$<TARGET_FILE:eager_module>")
add_dependencies(linking_modules module_3 module_5 eager_module)
ferry_register_test(linking_modules linking_modules)
