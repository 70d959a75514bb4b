#pragma once

#include <map>
#include <vector>

#include "apply/migrate/dump/data_file.h"
#include "apply/schema/statement.h"
#include "protocol/binlog/gtid_set.h"
#include "protocol/binlog/position.h"

namespace binrelay {

// The moment of a dump in its server's binlog.
struct DumpPosition {
  std::optional<Position> position;
  GtidSet gtids;
  std::string objection;  // Why no applier can go on from there. Empty if one can.
};

// What a dump holds, whichever tool made it.
struct Dump {
  struct Definition {
    std::string file;
    Statement statement;

    const TableName& name() const { return statement.objects.front().name; }
  };
  // MariaDB's SETVAL().
  struct SequenceValue {
    TableName sequence;
    std::int64_t next = 0;
  };

  std::string folder;
  std::string metadata_path;  // The file that gives the position and the counts of rows.
  DumpPosition position;
  std::uint64_t digest = 0;  // Tells this dump from others.

  std::vector<Definition> databases;
  std::vector<std::string> undefined_databases;  // It has their tables, but no CREATE DATABASE.
  std::vector<Definition> tables;                // Without the placeholders of views.
  std::vector<Definition> views;
  std::vector<SequenceValue> sequence_values;
  std::vector<DataFile> data;

  std::map<TableName, std::uint64_t> row_counts;  // Where the dump states them.
  // Why a table cannot be loaded whole. That is no error if the table is excluded.
  std::map<TableName, Status> faults;
  std::vector<std::string> skipped;  // Triggers, routines and the like, or their files.
  std::vector<std::string> warnings;

  // `path` is a folder of Dumpling, mydumper or MySQL Shell, or a file of mysqldump. An error names
  // its file.
  static Result<Dump> Read(FileSystem& fs, const std::string& path);

  std::string PathOf(const std::string& file) const { return folder + "/" + file; }
};

}  // namespace binrelay
