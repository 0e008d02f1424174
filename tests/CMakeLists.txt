add_library(rowcast_checks OBJECT cpp/oracle.cc cpp/support.cc cpp/checks.cc cpp/reading_checks.cc
  cpp/dialect_checks.cc cpp/format_checks.cc cpp/token_checks.cc)
target_include_directories(rowcast_checks PUBLIC cpp)
target_link_libraries(rowcast_checks PUBLIC rowcast_core)

find_package(GTest REQUIRED)
file(GLOB test_sources CONFIGURE_DEPENDS cpp/*_test.cc)
add_executable(rowcast_tests ${test_sources})
target_link_libraries(rowcast_tests PRIVATE rowcast_checks rowcast_core GTest::gtest_main)

# The index cache stays out of the user's own.
# Suites are found in the sources, so that none is forgotten.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${test_sources})
foreach(source ${test_sources})
  file(STRINGS ${source} tests REGEX "^ *(TYPED_)?TEST(_[FP])?\\(")
  list(TRANSFORM tests REPLACE "^[^(]*\\( *([A-Za-z0-9_]+).*" "\\1")
  list(APPEND suites ${tests})
endforeach()
list(REMOVE_DUPLICATES suites)
foreach(suite ${suites})
  add_test(NAME ${suite} COMMAND rowcast_tests --gtest_filter=${suite}.*:${suite}/*:*/${suite}.*)
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
endforeach()

# The C interface is tested from C, through the library that users link.
enable_language(C)
add_executable(rowcast_c_test c/c_api_test.c)
target_include_directories(rowcast_c_test PRIVATE ../include)
target_link_libraries(rowcast_c_test PRIVATE rowcast_c Threads::Threads)
set_target_properties(rowcast_c_test PROPERTIES C_STANDARD 99 LINKER_LANGUAGE CXX)
add_dependencies(rowcast_tests rowcast_c_test)
add_test(NAME CInterface COMMAND rowcast_c_test)

if(ROWCAST_FUZZ)
  add_custom_target(fuzzers)
  foreach(target decoder framing dialects jsonl json libsvm archive detection passes loaders tokens)
    add_executable(fuzz_${target} fuzz/main.cc)
    target_compile_definitions(fuzz_${target} PRIVATE ROWCAST_CHECK=check_${target})
    target_link_libraries(fuzz_${target} PRIVATE rowcast_checks rowcast_core)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${target})
  endforeach()
endif()

add_executable(plan_epoch EXCLUDE_FROM_ALL ../bench/plan_epoch.cc)
target_link_libraries(plan_epoch PRIVATE rowcast_core)
add_executable(time_kernels EXCLUDE_FROM_ALL ../bench/kernels.cc)
target_link_libraries(time_kernels PRIVATE rowcast_core)
