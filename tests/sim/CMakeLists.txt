binrelay_library(binrelay_sim SOURCES seeds.cc trace.cc PUBLIC binrelay_support GTest::gtest)

add_executable(sim_test
  audit.cc consumer.cc history.cc network.cc node.cc sim_test.cc source.cc source_dump.cc
  source_session.cc upheavals.cc world.cc)
target_link_libraries(sim_test PRIVATE binrelay_proxy binrelay_sim GTest::gtest_main)
binrelay_strict(sim_test)

add_test(NAME sim COMMAND sim_test)
set_tests_properties(sim PROPERTIES LABELS unit)

add_subdirectory(applier)
add_subdirectory(archive)
