# Nothing here runs for each event, and its header-only libraries are slow to optimise.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_compile_options(-O1)
  binrelay_precompile(cli_headers)
  set(BINRELAY_PRECOMPILED cli_headers)
endif()

file(GLOB sources CONFIGURE_DEPENDS */*.cc)
binrelay_library(binrelay_cli
  SOURCES command_line.cc ${sources}
  PUBLIC binrelay_history binrelay_migrate binrelay_proxy binrelay_replay
  PRIVATE CLI11::CLI11 PkgConfig::curl PkgConfig::microhttpd nlohmann_json::nlohmann_json
          tomlplusplus::tomlplusplus)

# The status page is one self-contained file inside the program.
set(page ${CMAKE_CURRENT_SOURCE_DIR}/monitor/page/status)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page}.html ${page}.css ${page}.js
  ${page}_chart.js)
file(READ ${page}.html html)
file(READ ${page}.css css)
file(READ ${page}.js js)
file(READ ${page}_chart.js chart)
string(REPLACE "<script src=\"status_chart.js\">" "<script>${chart}" html "${html}")
string(REPLACE "<link rel=\"stylesheet\" href=\"status.css\" />" "<style>${css}</style>" html "${html}")
string(REPLACE "<script src=\"status.js\">" "<script>${js}" html "${html}")
file(CONFIGURE OUTPUT status_page.inc CONTENT "R\"page(@html@)page\"\n" @ONLY)
set_source_files_properties(monitor/pages.cc PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

add_executable(binrelay crash_trace.cc main.cc)
target_link_libraries(binrelay PRIVATE binrelay_cli)
if(BINRELAY_SANITIZERS)
  # They print a trace of their own.
elseif(BACKTRACE_LIBRARY AND BACKTRACE_INCLUDE_DIR)
  # That folder may also hold GCC's stddef.h, which must not hide Clang's.
  set_source_files_properties(crash_trace.cc PROPERTIES
    COMPILE_OPTIONS "-DBINRELAY_CRASH_TRACE;-idirafter;${BACKTRACE_INCLUDE_DIR}")
  target_link_libraries(binrelay PRIVATE ${BACKTRACE_LIBRARY})
else()
  message(WARNING "libbacktrace was not found, so a crash of binrelay will print no trace")
endif()
binrelay_strict(binrelay)
set_target_properties(binrelay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
