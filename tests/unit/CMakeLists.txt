file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(unit_test ${sources})
target_link_libraries(unit_test PRIVATE binrelay_cli binrelay_support GTest::gmock GTest::gtest_main)
binrelay_strict(unit_test)

# The cases take milliseconds each, so they share one process.
add_test(NAME unit COMMAND unit_test --gtest_brief=1)
set_tests_properties(unit PROPERTIES LABELS unit TIMEOUT 900)
