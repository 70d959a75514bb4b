add_executable(applier_sim_test
  applier_sim_test.cc audit.cc client.cc database.cc server.cc source.cc source_log.cc
  sql.cc sql_catalogue.cc sql_ddl.cc sql_reader.cc sql_rows.cc world.cc)
target_link_libraries(applier_sim_test PRIVATE binrelay_sync binrelay_sim GTest::gtest_main)
binrelay_strict(applier_sim_test)

add_test(NAME sim_applier COMMAND applier_sim_test)
set_tests_properties(sim_applier PROPERTIES LABELS unit)
