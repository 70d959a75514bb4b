binrelay_library(binrelay_base
  SOURCES
    bytes.cc
    checksum.cc
    crypto.cc
    descriptor.cc
    invariant.cc
    log.cc
    notifier.cc
    repeats.cc
    scheduler.cc
    status.cc
    temporary_file.cc
    text.cc
    thread_name.cc
    time.cc
    timer_queue.cc
    tls.cc
    version.cc
    wording.cc
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE OpenSSL::SSL PkgConfig::isal PkgConfig::xxhash spdlog::spdlog
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS BINRELAY_VERSION="${PROJECT_VERSION}")
