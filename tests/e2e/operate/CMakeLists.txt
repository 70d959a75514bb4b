binrelay_harness_program(operate_test
  check_test.cc configuration_test.cc connections_test.cc crash_trace_test.cc dashboard_test.cc
  error_codes_test.cc formats_test.cc http_limits_test.cc manual_test.cc mistakes_test.cc
  monitoring_test.cc observing.cc reload_test.cc retention_test.cc ../apply/fake_tidb.cc
  ../apply/rig.cc ../compat/certificates.cc ../compat/support.cc ../writes.cc)
target_link_libraries(operate_test PRIVATE binrelay_migrate)
add_dependencies(operate_test binrelay)
binrelay_add_suites(operate_test LABEL e2e SANITIZE ReloadTest RetentionTest)
