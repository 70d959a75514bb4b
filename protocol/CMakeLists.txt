binrelay_library(binrelay_protocol
  SOURCES
    binlog/control_events.cc
    binlog/describe.cc
    binlog/event.cc
    binlog/gtid.cc
    binlog/gtid_filter.cc
    binlog/gtid_set.cc
    binlog/gtid_set_formats.cc
    binlog/intervals.cc
    binlog/mariadb_compat.cc
    binlog/payload_reader.cc
    binlog/position.cc
    binlog/transaction_events.cc
    binlog/transaction_tracker.cc
    login/client_login.cc
    login/handshake.cc
    login/password.cc
    login/server_login.cc
    wire/compression.cc
    wire/dump.cc
    wire/dump_stream.cc
    wire/packet.cc
    wire/replies.cc
    wire/reply_tracker.cc
  PUBLIC binrelay_base
  PRIVATE PkgConfig::zstd ZLIB::ZLIB)
