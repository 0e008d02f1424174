# The notices of what the Python module has compiled in. cmake/bundled.cmake installs the others.
file(GLOB nanobind_notice "${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE"
  "${nanobind_DIR}/../../nanobind-*.dist-info/LICENSE")
install(FILES ${nanobind_notice} DESTINATION rowcast/notices RENAME nanobind.txt COMPONENT python)

# nanobind's copy of this one has its notice only at the top of each header.
set(robin_map "${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h")
if(EXISTS ${robin_map})
  file(READ ${robin_map} text)
  string(FIND "${text}" "*/" end)
  string(SUBSTRING "${text}" 0 ${end} text)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt "${text}")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt DESTINATION rowcast/notices COMPONENT python)
endif()
