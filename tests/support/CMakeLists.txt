binrelay_library(binrelay_support
  SOURCES
    binlog_generator.cc
    event_drafts.cc
    memory_bucket.cc
    memory_file_system.cc
    random.cc
    sim_scheduler.cc
    sql_cases.cc
    transaction_shapes.cc
    volatile_file.cc
  PUBLIC binrelay_relaystore
  PRIVATE PkgConfig::zstd ZLIB::ZLIB)
set_property(SOURCE sql_cases.cc PROPERTY COMPILE_DEFINITIONS
  BINRELAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_subdirectory(ddl)
