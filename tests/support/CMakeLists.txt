binrelay_library(binrelay_support
  SOURCES
    binlog_generator.cc
    event_drafts.cc
    memory_file_system.cc
    random.cc
    sim_scheduler.cc
    transaction_shapes.cc
    volatile_file.cc
  PUBLIC binrelay_relaystore
  PRIVATE PkgConfig::zstd ZLIB::ZLIB)
add_subdirectory(ddl)
