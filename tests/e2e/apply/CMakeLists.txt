binrelay_harness_program(apply_test
  compare_test.cc crash_test.cc fake_tidb.cc history_test.cc load_test.cc merge_test.cc rig.cc
  rows_test.cc snapshot_test.cc stops_test.cc tail_test.cc tidb_test.cc types_test.cc)
target_link_libraries(apply_test PRIVATE binrelay_apply binrelay_support)
add_dependencies(apply_test binrelay count_changes)
set_property(SOURCE tail_test.cc PROPERTY COMPILE_DEFINITIONS
  BINRELAY_EXAMPLE="$<TARGET_FILE:count_changes>")
binrelay_add_suites(apply_test LABEL e2e SANITIZE ApplyRowStopsTest DumpFormatsTest MergeTest)
