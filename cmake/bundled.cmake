# Libraries that are built from their source, and linked statically with their symbols hidden.
include(ExternalProject)
include(FetchContent)

# Fetches a library, installs its licence file `notice`, and sets `source` to the unpacked folder.
# `stem` is a regular expression for the archive's name in ROWCAST_ARCHIVES, upstream's or Debian's.
function(rowcast_fetch name stem url sha256 notice)
  set(from URL ${url} URL_HASH SHA256=${sha256})
  if(ROWCAST_ARCHIVES)
    file(GLOB archives "${ROWCAST_ARCHIVES}/*")
    list(FILTER archives INCLUDE REGEX "/(${stem})[-_][^/]*\\.tar\\.(gz|xz|bz2)$")
    list(LENGTH archives count)
    if(NOT count EQUAL 1)
      message(FATAL_ERROR "${ROWCAST_ARCHIVES} must have one archive of ${name}, and has ${count}. "
        "Save ${url} there as ${name}-source.tar.gz")
    endif()
    # Debian repacks some archives, so a local one is not checked against upstream's checksum.
    set(from URL ${archives})
  endif()
  message(STATUS "Building ${name} from its source. With no network, see ROWCAST_ARCHIVES")
  FetchContent_Declare(${name} ${from} SOURCE_SUBDIR no-such-folder DOWNLOAD_EXTRACT_TIMESTAMP ON)
  FetchContent_MakeAvailable(${name})
  install(FILES ${${name}_SOURCE_DIR}/${notice} DESTINATION rowcast/notices RENAME ${name}.txt
    COMPONENT python)
  set(source ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

# Adds the library in `source` to rowcast_dependencies. Further arguments are globs for the files to
# compile. A header-only library has none.
function(rowcast_build name include_folder)
  target_include_directories(rowcast_dependencies SYSTEM BEFORE INTERFACE ${source}/${include_folder})
  if(NOT ARGN)
    return()
  endif()
  list(TRANSFORM ARGN PREPEND ${source}/)
  file(GLOB files ${ARGN})
  add_library(bundled_${name} STATIC EXCLUDE_FROM_ALL ${files})
  target_include_directories(bundled_${name} PRIVATE ${source}/${include_folder})
  # Third-party files are not written for a unity build, and their warnings are not ours to fix.
  set_target_properties(bundled_${name} PROPERTIES UNITY_BUILD OFF COMPILE_OPTIONS -w)
  target_link_libraries(rowcast_dependencies INTERFACE bundled_${name})
endfunction()

function(rowcast_bundle_highway)
  rowcast_fetch(highway highway https://github.com/google/highway/archive/refs/tags/1.2.0.tar.gz
    7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343 LICENSE-BSD3)
  rowcast_build(highway . hwy/abort.cc hwy/per_target.cc hwy/targets.cc)
  target_compile_definitions(bundled_highway PUBLIC HWY_STATIC_DEFINE)
endfunction()

function(rowcast_bundle_fast_float)
  rowcast_fetch(fast_float fast[-_]float https://github.com/fastfloat/fast_float/archive/refs/tags/v8.0.0.tar.gz
    f312f2dc34c61e665f4b132c0307d6f70ad9420185fa831911bc24408acf625d LICENSE-MIT)
  rowcast_build(fast_float include)
endfunction()

function(rowcast_bundle_farmhash)
  rowcast_fetch(farmhash farmhash
    https://github.com/google/farmhash/archive/0d859a811870d10f53a594927d0d0b97573ad06d.tar.gz
    18392cf0736e1d62ecbb8d695c31496b6507859e8c75541d7ad0ba092dc52115 COPYING)
  rowcast_build(farmhash src src/farmhash.cc)
endfunction()

function(rowcast_bundle_zstd)
  rowcast_fetch(zstd "(lib)?zstd" https://github.com/facebook/zstd/archive/v1.5.7.tar.gz
    37d7284556b20954e56e1ca85b80226768902e2edabd3b649e9e72c0c9012ee3 LICENSE)
  # The index holds compressed windows, so the compressor is needed too.
  rowcast_build(zstd lib lib/common/*.c lib/compress/*.c lib/decompress/*.c lib/decompress/*.S)
endfunction()

function(rowcast_bundle_zlib)
  rowcast_fetch(zlib zlib https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
    9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23 LICENSE)
  rowcast_build(zlib . adler32.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)
endfunction()

function(rowcast_bundle_bzip2)
  rowcast_fetch(bzip2 bzip2 https://sourceware.org/pub/bzip2/bzip2-1.0.8.tar.gz
    ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269 LICENSE)
  rowcast_build(bzip2 . blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
endfunction()

function(rowcast_bundle_xz)
  rowcast_fetch(xz xz https://github.com/tukaani-project/xz/releases/download/v5.8.1/xz-5.8.1.tar.gz
    507825b599356c10dca1cd720c9d0d0c9d5400b9de300af00e4d1ea150795543 COPYING.0BSD)
  # xz needs its own configure checks, so use its CMake project, with everything but liblzma off.
  foreach(part BUILD_SHARED_LIBS BUILD_TESTING CMAKE_UNITY_BUILD XZ_DOC XZ_NLS XZ_TOOL_XZ XZ_TOOL_XZDEC
      XZ_TOOL_LZMADEC XZ_TOOL_LZMAINFO)
    set(${part} OFF)
  endforeach()
  set(XZ_THREADS no)
  add_subdirectory(${source} ${CMAKE_BINARY_DIR}/xz EXCLUDE_FROM_ALL)
  rowcast_build(xz src/liblzma/api)
  target_link_libraries(rowcast_dependencies INTERFACE liblzma)
endfunction()

function(rowcast_bundle_utf8proc)
  rowcast_fetch(utf8proc utf8proc https://github.com/JuliaStrings/utf8proc/archive/v2.9.0.tar.gz
    18c1626e9fc5a2e192311e36b3010bfc698078f692888940f1fa150547abb0c1 LICENSE.md)
  rowcast_build(utf8proc . utf8proc.c)
  target_compile_definitions(bundled_utf8proc PUBLIC UTF8PROC_STATIC)
endfunction()

function(rowcast_bundle_json)
  rowcast_fetch(json "nlohmann-json3|json" https://github.com/nlohmann/json/archive/v3.11.3.tar.gz
    0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406 LICENSE.MIT)
  rowcast_build(json include)
endfunction()

# Builds ISA-L and sets `found`, if the tools are there: its makefile needs make, and nasm on x86.
function(rowcast_bundle_isal)
  find_program(ROWCAST_MAKE NAMES gmake make)
  find_program(ROWCAST_NASM nasm)
  if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT ROWCAST_MAKE)
    return()
  elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND ROWCAST_NASM)
    set(machine host_cpu=x86_64 AS=${ROWCAST_NASM})
  elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    set(machine host_cpu=aarch64 arch=aarch64)
  else()
    return()
  endif()
  rowcast_fetch(isal "isa-l|(lib)?isal" https://github.com/intel/isa-l/archive/v2.31.1.tar.gz
    e1d5573a4019738243b568ab1e1422e6ab7557c5cae33cc8686944d327ad6bb4 LICENSE)
  ExternalProject_Add(bundled_isal SOURCE_DIR ${source} BUILD_IN_SOURCE ON EXCLUDE_FROM_ALL ON
    CONFIGURE_COMMAND "" INSTALL_COMMAND "" BUILD_BYPRODUCTS ${source}/bin/isa-l.a
    BUILD_COMMAND ${ROWCAST_MAKE} -s -f Makefile.unx "units=crc igzip" ${machine} "DEBUG=-fPIC -w"
      CC=${CMAKE_C_COMPILER} AR=${CMAKE_AR} DEBUG_nasm= lib)
  # rowcast includes the headers as <isa-l/...>, which is where a system install puts them.
  file(COPY ${source}/include/ DESTINATION ${source}/installed/isa-l)
  rowcast_build(isal installed)
  add_dependencies(rowcast_dependencies bundled_isal)
  target_link_libraries(rowcast_dependencies INTERFACE ${source}/bin/isa-l.a)
  # ISA-L's assembly has no GNU-stack note, so the linker would make the stack executable.
  target_link_options(rowcast_dependencies INTERFACE LINKER:-z,noexecstack)
  set(found ON PARENT_SCOPE)
endfunction()
