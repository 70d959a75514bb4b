file(GLOB sources CONFIGURE_DEPENDS *.cc)
binrelay_harness_program(apply_test ${sources} ../schema/logged_schema.cc)
target_link_libraries(apply_test PRIVATE binrelay_ddl_generator binrelay_migrate)
add_dependencies(apply_test binrelay count_changes)
set_property(SOURCE tail_test.cc PROPERTY COMPILE_DEFINITIONS
  BINRELAY_EXAMPLE="$<TARGET_FILE:count_changes>")
binrelay_add_suites(apply_test LABEL e2e SANITIZE ApplyRowStopsTest RecopyTest DumpFormatsTest MergeTest)
