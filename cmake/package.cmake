# find_package(Ferry), for an installation and for the build tree.
include(CMakePackageConfigHelpers)

install(TARGETS ferry ferry_runtime ferry_plugin ferry_compiler EXPORT Ferry LIBRARY DESTINATION lib)
install(TARGETS ferry++ ferry_tool)
install(DIRECTORY include/ DESTINATION include)
install(EXPORT Ferry NAMESPACE Ferry:: FILE FerryConfig.cmake DESTINATION lib/cmake/Ferry)

set(package_folder "${PROJECT_BINARY_DIR}/lib/cmake/Ferry")
export(EXPORT Ferry NAMESPACE Ferry:: FILE "${package_folder}/FerryConfig.cmake")
write_basic_package_version_file("${package_folder}/FerryConfigVersion.cmake" COMPATIBILITY SameMinorVersion)
install(FILES "${package_folder}/FerryConfigVersion.cmake" DESTINATION lib/cmake/Ferry)
