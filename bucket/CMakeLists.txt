file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
binrelay_library(binrelay_bucket
  SOURCES ${sources}
  PUBLIC binrelay_base
  PRIVATE OpenSSL::Crypto PkgConfig::curl PkgConfig::pugixml
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
