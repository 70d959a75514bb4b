# One library for each folder. Each may use only those that it links.
binrelay_library(binrelay_schema FOLDER schema PUBLIC binrelay_protocol)
binrelay_library(binrelay_stream FOLDER stream PUBLIC binrelay_schema binrelay_relaystore)
binrelay_library(binrelay_server FOLDER server PUBLIC binrelay_stream binrelay_net)
binrelay_library(binrelay_dialect FOLDER dialect PUBLIC binrelay_server)
binrelay_library(binrelay_sync FOLDER sync PUBLIC binrelay_dialect)
binrelay_library(binrelay_migrate FOLDER migrate
  PUBLIC binrelay_sync PRIVATE OpenSSL::Crypto PkgConfig::zstd ZLIB::ZLIB nlohmann_json::nlohmann_json)
binrelay_library(binrelay_replay FOLDER replay PUBLIC binrelay_server)
binrelay_library(binrelay_history FOLDER history PUBLIC binrelay_sync PRIVATE nlohmann_json::nlohmann_json)

add_library(binrelay::changes ALIAS binrelay_stream)
