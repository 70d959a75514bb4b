binrelay_library(binrelay_base
  SOURCES status.cc
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE OpenSSL::SSL PkgConfig::isal PkgConfig::xxhash spdlog::spdlog)
