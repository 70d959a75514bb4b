binrelay_harness_program(compat_test
  access_test.cc certificates.cc clients_test.cc large_file_test.cc local_sql_test.cc
  pass_through_test.cc semi_sync_test.cc series_test.cc support.cc transport_test.cc ../writes.cc)
add_dependencies(compat_test binrelay)
binrelay_add_suites(compat_test LABEL e2e SANITIZE PassThroughTest SemiSyncTest TransportTest)
