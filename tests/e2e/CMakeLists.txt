binrelay_harness_program(e2e_test
  bad_input_test.cc commands_test.cc dump_errors_test.cc mirror_test.cc replication_test.cc
  resume_test.cc writes.cc)
add_dependencies(e2e_test binrelay)
binrelay_add_suites(e2e_test LABEL e2e
  SANITIZE BadClientTest DamagedFrameTest DamageTest DumpErrorsTest ReplicationTest RestartTest)
add_subdirectory(apply)
add_subdirectory(clients)
add_subdirectory(compat)
add_subdirectory(history)
add_subdirectory(operate)
add_subdirectory(recovery)
add_subdirectory(resume)
add_subdirectory(schema)
