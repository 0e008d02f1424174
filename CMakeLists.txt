cmake_minimum_required(VERSION 3.25)
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(rowcast VERSION ${version} LANGUAGES CXX)

option(ROWCAST_PYTHON "Build the Python module" OFF)
option(ROWCAST_NOTICES "Put the notices of the libraries beside the Python module" OFF)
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
# Most of a build is the same standard templates, so the files of a folder are compiled together.
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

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
  # Tracing comparisons is slow, and the dictionary has the tokens that it would find.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  src/*.cc)
list(FILTER core_sources EXCLUDE REGEX "/src/(python|serve|tensorflow)/[^/]*$")
add_library(rowcast_core OBJECT ${core_sources})
target_include_directories(rowcast_core PUBLIC include src)
target_link_libraries(rowcast_core PUBLIC rowcast_dependencies)
target_compile_definitions(rowcast_core PRIVATE HWY_WANT_AVX3_DL)
set_target_properties(rowcast_core PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS core_sources)
  string(REGEX REPLACE ".*/src/([a-z]+)/.*" "\\1" folder ${source})
  set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${folder})
endforeach()
# It includes itself once for each SIMD target.
set_property(SOURCE src/decode/simd/targets.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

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

# The C interface, which is also the library of ops for ONNX Runtime.
add_library(rowcast_c SHARED src/serve/c_api.cc src/serve/onnx_op.cc)
rowcast_link_core(rowcast_c "rowcast_*; RegisterCustomOps")
# ONNX Runtime unloads it with a session, while threads still hold its scratch memory.
target_link_options(rowcast_c PRIVATE LINKER:-z,nodelete)

if(ROWCAST_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
  find_package(nanobind CONFIG REQUIRED)
  file(GLOB module_sources CONFIGURE_DEPENDS src/python/*.cc)
  nanobind_add_module(_core NB_DOMAIN rowcast NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${module_sources})
  target_link_libraries(_core PRIVATE Python::NumPy)
  target_compile_definitions(_core PRIVATE ROWCAST_VERSION="${version}")
  rowcast_link_core(_core "PyInit__core")
  install(TARGETS _core rowcast_ops rowcast_c LIBRARY DESTINATION rowcast COMPONENT python)
  install(FILES include/rowcast/api.h include/rowcast/c_api.h DESTINATION rowcast/include/rowcast
    COMPONENT python)
  if(ROWCAST_NOTICES)
    include(cmake/notices.cmake)
  endif()
endif()

include(cmake/package.cmake)

if(ROWCAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
