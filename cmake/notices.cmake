# Installs the licences of nanobind and robin-map, which are compiled into the Python module.
# cmake/bundled.cmake installs those of the other libraries.
file(GLOB nanobind_notice "${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE"
  "${nanobind_DIR}/../../nanobind-*.dist-info/LICENSE")
install(FILES ${nanobind_notice} DESTINATION rowcast/notices RENAME nanobind.txt COMPONENT python)

# nanobind's copy of robin-map has no licence file, so take the text from the top of a header.
set(robin_map "${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h")
if(EXISTS ${robin_map})
  file(READ ${robin_map} text)
  string(FIND "${text}" "*/" end)
  string(SUBSTRING "${text}" 0 ${end} text)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt "${text}")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt DESTINATION rowcast/notices COMPONENT python)
endif()
