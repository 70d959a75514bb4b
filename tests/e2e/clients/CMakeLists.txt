binrelay_harness_program(clients_test
  cdc_client.cc connector_j_test.cc debezium_test.cc heartbeat_test.cc shop.cc streaming_test.cc
  upgrade_test.cc ../compat/support.cc)
add_dependencies(clients_test binrelay)
binrelay_add_suites(clients_test LABEL e2e)
