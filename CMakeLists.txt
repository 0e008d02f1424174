cmake_minimum_required(VERSION 3.25)
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(rowcast VERSION ${version} LANGUAGES CXX)

option(ROWCAST_PYTHON "Build the Python module" OFF)
option(ROWCAST_TESTS "Build the C++ tests" OFF)
option(ROWCAST_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
set(ROWCAST_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/dependencies.cmake)

# The kernels' error bounds count every rounding, so the compiler may not fuse any.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
if(ROWCAST_SANITIZE)
  add_compile_options(-fsanitize=${ROWCAST_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ROWCAST_SANITIZE})
endif()
if(ROWCAST_SANITIZE MATCHES address)
  add_compile_definitions(ROWCAST_NO_POOL)
endif()
if(ROWCAST_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  src/*.cc)
list(FILTER core_sources EXCLUDE REGEX "/src/(python|tensorflow)/[^/]*$")
add_library(rowcast_core OBJECT ${core_sources})
target_include_directories(rowcast_core PUBLIC include src)
target_link_libraries(rowcast_core PUBLIC rowcast_dependencies)
target_compile_definitions(rowcast_core PRIVATE HWY_WANT_AVX3_DL)
if(ROWCAST_SANITIZE)
  # Most of an unoptimised build is reading these. clang-tidy could not use GCC's form of them.
  target_precompile_headers(rowcast_core PRIVATE <algorithm> <condition_variable> <functional> <map>
    <memory> <optional> <span> <string> <thread> <unordered_map> <variant> <vector>)
endif()

# Links the core into a library that exports only `symbols`.
function(rowcast_link_core target symbols)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.exports")
  file(CONFIGURE OUTPUT "${script}" CONTENT "{ global: ${symbols}; local: *; };\n")
  target_link_libraries(${target} PRIVATE rowcast_core)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
endfunction()

file(GLOB op_sources CONFIGURE_DEPENDS src/tensorflow/*.cc)
add_library(rowcast_ops MODULE ${op_sources})
rowcast_link_core(rowcast_ops "rowcast_*")
target_link_libraries(rowcast_ops PRIVATE ${CMAKE_DL_LIBS})

if(ROWCAST_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
  find_package(nanobind CONFIG REQUIRED)
  file(GLOB module_sources CONFIGURE_DEPENDS src/python/*.cc)
  nanobind_add_module(_core NB_DOMAIN rowcast NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${module_sources})
  target_link_libraries(_core PRIVATE Python::NumPy)
  rowcast_link_core(_core "PyInit__core")
  install(TARGETS _core rowcast_ops LIBRARY DESTINATION rowcast COMPONENT python)
endif()

include(cmake/package.cmake)

if(ROWCAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
