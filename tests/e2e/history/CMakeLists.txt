file(GLOB sources CONFIGURE_DEPENDS *.cc)
binrelay_harness_program(history_test ${sources} ../operate/observing.cc ../writes.cc)
target_link_libraries(history_test
  PRIVATE binrelay_history binrelay_ddl_generator GTest::gmock nlohmann_json::nlohmann_json)
add_dependencies(history_test binrelay)
binrelay_add_suites(history_test LABEL e2e SANITIZE LocalReaderTest)
