add_executable(unit_test
  apply/decode_test.cc
  apply/merge_test.cc
  apply/route_test.cc
  apply/tidb_test.cc
  base_test.cc
  config_test.cc
  protocol/binlog_test.cc
  protocol/dump_test.cc
  protocol/gtid_test.cc
  protocol/login_test.cc
  protocol/wire_test.cc
  proxy/answer_test.cc
  proxy/guard_test.cc
  store/codec_test.cc
  store/crash_test.cc
  store/damage_test.cc
  store/retention_test.cc
  store/rig.cc
  store/seek_test.cc
  store/store_test.cc)
target_link_libraries(unit_test PRIVATE binrelay_cli binrelay_support GTest::gmock GTest::gtest_main)
binrelay_strict(unit_test)

# The cases take milliseconds each, so they share one process.
add_test(NAME unit COMMAND unit_test --gtest_brief=1)
set_tests_properties(unit PROPERTIES LABELS unit TIMEOUT 900)
