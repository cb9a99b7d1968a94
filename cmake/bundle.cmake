# `cmake --install build --component bundle` gathers what the target `bundle` builds: the libraries, the device
# tests and the device benchmark, for a machine that has a GPU and no build tools.
add_custom_target(bundle)

function(add_to_bundle folder)
  add_dependencies(bundle ${ARGN})
  # Only a list of files may hold targets that are not built by default.
  foreach(target IN LISTS ARGN)
    install(PROGRAMS "$<TARGET_FILE:${target}>" DESTINATION ${folder} COMPONENT bundle EXCLUDE_FROM_ALL)
  endforeach()
endfunction()

get_target_property(back_ends ferry_back_ends MANUALLY_ADDED_DEPENDENCIES)
get_target_property(benchmarks device_benchmarks MANUALLY_ADDED_DEPENDENCIES)
add_to_bundle(lib ferry_runtime ferry_compiler ${back_ends})
add_to_bundle(bin ferry_tool)
add_to_bundle(tests kernels errors data groups fuzz_kernels)
add_to_bundle(bench ${benchmarks})
install(PROGRAMS tests/devices/bundle.sh DESTINATION . RENAME run COMPONENT bundle EXCLUDE_FROM_ALL)
