find_package(benchmark REQUIRED)

# The binlog generator needs no test framework.
if(NOT TARGET binrelay_support)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/support support)
endif()

add_executable(micro_bench micro_bench.cc)
target_link_libraries(micro_bench PRIVATE binrelay_support benchmark::benchmark PkgConfig::zstd)
binrelay_strict(micro_bench)

if(NOT BINRELAY_TESTS)
  return()
endif()

# The end-to-end suite starts its servers with the tests' harness.
file(GLOB sources CONFIGURE_DEPENDS suite/*.cc)
binrelay_harness_program(bench_suite ${sources} ../tests/e2e/clients/cdc_client.cc)
target_link_libraries(bench_suite PRIVATE binrelay_protocol)
add_dependencies(bench_suite binrelay)

# These show only that the benchmarks run and that their results are right. No time is judged.
add_test(NAME bench.smoke COMMAND micro_bench --benchmark_min_time=0)
add_test(NAME bench.suite COMMAND sh -c
  "$<TARGET_FILE:bench_suite> --tiny --repeats 1 --json tiny.json || exit
   python3 '${CMAKE_CURRENT_SOURCE_DIR}/report.py' tiny.json")
set_tests_properties(bench.smoke bench.suite PROPERTIES LABELS bench SKIP_RETURN_CODE 77)
# It is the longest test, so it starts first.
set_tests_properties(bench.suite PROPERTIES COST 1000)
