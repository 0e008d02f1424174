cmake_minimum_required(VERSION 3.25)
project(rowcast_examples LANGUAGES C CXX)

find_package(rowcast REQUIRED)
add_executable(decode_file decode_file.cc)
target_link_libraries(decode_file PRIVATE rowcast::rowcast)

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
