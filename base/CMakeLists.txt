binrelay_library(binrelay_base
  SOURCES
    bytes.cc
    checksum.cc
    crypto.cc
    doorbell.cc
    log.cc
    scheduler.cc
    status.cc
    text.cc
    time.cc
    timer_queue.cc
    tls.cc
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE OpenSSL::SSL PkgConfig::isal PkgConfig::xxhash spdlog::spdlog)
