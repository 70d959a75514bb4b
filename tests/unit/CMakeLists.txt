add_executable(unit_test
  store/codec_test.cc
  store/crash_test.cc
  store/damage_test.cc
  store/rig.cc
  store/seek_test.cc
  store/store_test.cc)
target_link_libraries(unit_test PRIVATE binrelay_support GTest::gtest_main)
binrelay_strict(unit_test)

# The cases take milliseconds each, so they share one process.
add_test(NAME unit COMMAND unit_test --gtest_brief=1)
set_tests_properties(unit PROPERTIES LABELS unit TIMEOUT 900)
