file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
binrelay_harness_program(recovery_test ${sources} ../operate/observing.cc ../writes.cc)
target_link_libraries(recovery_test PRIVATE binrelay_relaystore)
add_dependencies(recovery_test binrelay)
binrelay_add_suites(recovery_test LABEL e2e SANITIZE ArchiveTest)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 reports this falsely where texts of known length are joined.
  set_source_files_properties(minio.cc PROPERTIES COMPILE_OPTIONS -Wno-array-bounds SKIP_PRECOMPILE_HEADERS ON)
endif()
