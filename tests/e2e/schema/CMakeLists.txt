file(GLOB sources CONFIGURE_DEPENDS *.cc)
binrelay_harness_program(schema_test ${sources})
target_link_libraries(schema_test PRIVATE binrelay_ddl_generator)
binrelay_add_suites(schema_test LABEL e2e)
