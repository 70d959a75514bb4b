binrelay_harness_program(apply_test
  crash_test.cc fake_tidb.cc history_test.cc rig.cc rows_test.cc stops_test.cc tidb_test.cc
  types_test.cc)
target_link_libraries(apply_test PRIVATE binrelay_support)
add_dependencies(apply_test binrelay)
binrelay_add_suites(apply_test LABEL e2e SANITIZE ApplyRowStopsTest)
