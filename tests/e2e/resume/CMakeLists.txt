binrelay_harness_program(resume_test
  consumers_test.cc crash_test.cc cuts_test.cc failover_test.cc gtid_mode_test.cc
  other_history_test.cc repair_test.cc source_settings_test.cc checks.cc stage.cc ../writes.cc)
add_dependencies(resume_test binrelay)
binrelay_add_suites(resume_test LABEL e2e
  SANITIZE CutsUnderLoadTest SameAddressFailoverTest StatusUnderLoadTest)
