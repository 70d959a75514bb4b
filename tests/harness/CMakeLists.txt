pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)

binrelay_library(binrelay_harness
  SOURCES
    cutting_proxy.cc fixture.cc main.cc minio.cc paths.cc programs.cc relay.cc
    mysql/binlog_status.cc mysql/client.cc mysql/contents.cc mysql/data_folder.cc mysql/dump.cc
    mysql/replica.cc mysql/series.cc mysql/server.cc
    os/daemon.cc os/files.cc os/process.cc os/socket.cc os/wait.cc
  PUBLIC GTest::gmock GTest::gtest PkgConfig::mariadb fmt::fmt nlohmann_json::nlohmann_json
         Threads::Threads)
# Only one file knows where the checkout is, so the others hit the compiler cache from any folder.
set_property(SOURCE paths.cc PROPERTY COMPILE_DEFINITIONS
  BINRELAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINRELAY_BINARY_DIR="${PROJECT_BINARY_DIR}")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 reports this falsely where texts of known length are joined.
  set_source_files_properties(minio.cc PROPERTIES COMPILE_OPTIONS -Wno-array-bounds SKIP_PRECOMPILE_HEADERS ON)
endif()

# A test program on the harness, from the sources that follow its name.
function(binrelay_harness_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE binrelay_harness)
  binrelay_strict(${name})
endfunction()

# Gives ctest every suite of such a program as LABEL.SUITE. The suites after SANITIZE also get the
# label `sanitize`, which CI runs under the sanitizers.
function(binrelay_add_suites name)
  cmake_parse_arguments(ARG "" "LABEL" "SANITIZE" ${ARGN})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}_suites.cmake)
  file(GENERATE OUTPUT ${script} CONTENT
    "include(\"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/discover_suites.cmake\")
discover_suites(\"$<TARGET_FILE:${name}>\" ${ARG_LABEL} \"${ARG_SANITIZE}\")\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

binrelay_harness_program(harness_test test/os_test.cc test/servers_test.cc)
binrelay_add_suites(harness_test LABEL harness SANITIZE CuttingProxyTest)
