find_package(benchmark REQUIRED)

# The binlog generator needs no test framework.
if(NOT TARGET binrelay_support)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/support support)
endif()

add_executable(micro_bench micro_bench.cc)
target_link_libraries(micro_bench PRIVATE binrelay_support benchmark::benchmark PkgConfig::zstd)
binrelay_strict(micro_bench)

if(BINRELAY_TESTS)
  add_test(NAME bench.smoke COMMAND micro_bench --benchmark_min_time=0)
  set_tests_properties(bench.smoke PROPERTIES LABELS bench)
endif()
