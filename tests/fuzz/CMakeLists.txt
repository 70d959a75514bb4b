add_executable(fuzzer
  binlog_targets.cc fuzzer.cc migration_targets.cc row_targets.cc schema_targets.cc
  store_targets.cc wire_targets.cc)
target_link_libraries(fuzzer PRIVATE binrelay_ddl_generator binrelay_migrate binrelay_proxy binrelay_support)
binrelay_strict(fuzzer)

if(BINRELAY_SANITIZERS MATCHES fuzzer)
  target_compile_definitions(fuzzer PRIVATE BINRELAY_LIBFUZZER)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_test(NAME fuzz_seeds COMMAND fuzzer)
  set_tests_properties(fuzz_seeds PROPERTIES LABELS unit)
endif()
