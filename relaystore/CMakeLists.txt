binrelay_library(binrelay_relaystore
  SOURCES
    file_system.cc
    format/frame.cc
    format/frame_codec.cc
    format/index_file.cc
    format/journal.cc
    format/record.cc
    format/segment.cc
    format/segment_file.cc
    format/tally.cc
    format/transform.cc
    posix_file_system.cc
    read/cursor.cc
    read/frame_cache.cc
    read/reader.cc
    read/seek.cc
    recovery.cc
    store.cc
    store_folder.cc
    verify.cc
    view.cc
    write/disk_writer.cc
    write/frame_builder.cc
    write/segment_rebuilder.cc
    write/tail.cc
  PUBLIC binrelay_protocol
  PRIVATE PkgConfig::zstd)
