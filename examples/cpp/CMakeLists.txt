# Builds the C and C++ examples against an installed rowcast (see docs/cpp.md):
#
#   cmake -S examples/cpp -B build/examples -DCMAKE_PREFIX_PATH=INSTALL_PREFIX
#   cmake --build build/examples
#
# Add -DTENSORFLOW_DIR=... to build serve, and -DONNXRUNTIME_DIR=... to build serve_onnx.
cmake_minimum_required(VERSION 3.25)
project(rowcast_examples LANGUAGES C CXX)

find_package(rowcast REQUIRED)
add_executable(decode_file decode_file.cc)
target_link_libraries(decode_file PRIVATE rowcast::rowcast)
add_executable(decode_lines decode_lines.c)
target_link_libraries(decode_lines PRIVATE rowcast::c)

# TENSORFLOW_DIR is an unpacked libtensorflow, or the folder of the Python package.
if(TENSORFLOW_DIR)
  set(places PATHS ${TENSORFLOW_DIR} PATH_SUFFIXES lib NO_DEFAULT_PATH REQUIRED)
  find_library(TENSORFLOW NAMES tensorflow libtensorflow_cc.so.2 ${places})
  find_library(TENSORFLOW_FRAMEWORK NAMES tensorflow_framework libtensorflow_framework.so.2 ${places})
  add_executable(serve serve.c)
  target_include_directories(serve SYSTEM PRIVATE ${TENSORFLOW_DIR}/include)
  target_link_libraries(serve PRIVATE ${TENSORFLOW} ${TENSORFLOW_FRAMEWORK})
  target_link_options(serve PRIVATE LINKER:--allow-shlib-undefined)
  target_compile_definitions(serve PRIVATE ROWCAST_OPS="$<TARGET_FILE:rowcast::ops>")
endif()

# ONNXRUNTIME_DIR is an unpacked release of ONNX Runtime, or a prefix in which it is installed.
if(ONNXRUNTIME_DIR)
  set(places PATHS ${ONNXRUNTIME_DIR} NO_DEFAULT_PATH REQUIRED)
  find_library(ONNXRUNTIME onnxruntime PATH_SUFFIXES lib lib/${CMAKE_LIBRARY_ARCHITECTURE} ${places})
  find_path(ONNXRUNTIME_INCLUDE onnxruntime_c_api.h
    PATH_SUFFIXES include include/onnxruntime include/onnxruntime/core/session ${places})
  add_executable(serve_onnx serve_onnx.c)
  target_include_directories(serve_onnx SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE})
  target_link_libraries(serve_onnx PRIVATE ${ONNXRUNTIME})
  target_compile_definitions(serve_onnx PRIVATE ROWCAST_C="$<TARGET_FILE:rowcast::c>")
endif()
