add_executable(archive_sim_test archive_sim_test.cc host.cc ../../unit/store/rig.cc)
target_link_libraries(archive_sim_test PRIVATE binrelay_proxy binrelay_sim GTest::gtest_main)
binrelay_strict(archive_sim_test)

add_test(NAME archive_sim COMMAND archive_sim_test)
set_tests_properties(archive_sim PROPERTIES LABELS unit)
