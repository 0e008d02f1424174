# The shared library, its headers, the op library and the CMake package, for C and C++ users.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(rowcast SHARED)
rowcast_link_core(rowcast "_ZN7rowcast*;_ZNK7rowcast*;_ZT[ISV]N7rowcast*")
target_include_directories(rowcast INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(rowcast INTERFACE cxx_std_20)
set_target_properties(rowcast PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(rowcast_ops PROPERTIES EXPORT_NAME ops)
set_target_properties(rowcast_c PROPERTIES EXPORT_NAME c)
target_include_directories(rowcast_c INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cpp)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rowcast)
install(TARGETS rowcast rowcast_ops rowcast_c EXPORT rowcast LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/rowcast TYPE INCLUDE)
install(EXPORT rowcast NAMESPACE rowcast:: FILE rowcastConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(rowcastConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rowcastConfigVersion.cmake DESTINATION ${package_dir})
