file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
binrelay_library(binrelay_relaystore
  SOURCES ${sources}
  PUBLIC binrelay_bucket binrelay_protocol
  PRIVATE OpenSSL::Crypto PkgConfig::zstd)
