binrelay_library(binrelay_cli
  SOURCES
    command_line.cc
    commands/accept_history.cc
    commands/apply.cc
    commands/change_printer.cc
    commands/compare.cc
    commands/export.cc
    commands/load.cc
    commands/locate.cc
    commands/repair.cc
    commands/scratch_relay.cc
    commands/serve.cc
    commands/status.cc
    commands/stored_source.cc
    commands/tail.cc
    commands/verify.cc
    config/config.cc
    config/config_file.cc
    config/settings.cc
    config/url.cc
    config/values.cc
    service/access.cc
    service/control.cc
    service/http.cc
    service/service.cc
    service/serving_loops.cc
    service/status_json.cc
  PUBLIC binrelay_apply binrelay_proxy
  PRIVATE CLI11::CLI11 PkgConfig::httplib nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

add_executable(binrelay main.cc)
target_link_libraries(binrelay PRIVATE binrelay_cli)
binrelay_strict(binrelay)
set_target_properties(binrelay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
