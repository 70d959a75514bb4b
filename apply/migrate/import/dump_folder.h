#pragma once

#include <vector>

#include "apply/migrate/import/dump_metadata.h"
#include "apply/schema/statement.h"
#include "relaystore/file_system.h"

namespace binrelay {

// What a Dumpling or mydumper folder holds. Names come from the definitions inside its files, since
// the tools spell file names in three ways, one of them ambiguous.
struct DumpFolder {
  struct Definition {
    std::string file;
    Statement statement;
  };
  struct DataFile {
    std::string file;
    TableName table;
    bool is_csv = false;
    std::uint64_t bytes = 0;
  };

  DumpMetadata metadata;
  std::uint64_t digest = 0;  // Tells this dump from others.
  std::vector<Definition> databases;
  std::vector<Definition> tables;  // Without the placeholders of views.
  std::vector<Definition> views;
  std::vector<DataFile> data;
  std::vector<std::string> skipped;  // Files of triggers, routines and the like.

  // An error names its file.
  static Result<DumpFolder> Read(FileSystem& fs, const std::string& path);
};

}  // namespace binrelay
