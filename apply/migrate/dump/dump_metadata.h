#pragma once

#include "apply/migrate/dump/dump.h"

namespace binrelay {

// The file `metadata` of Dumpling or mydumper, in its old form or its new.
struct DumpMetadata {
  struct Table {
    std::string real_name;  // If it is given.
    std::optional<std::uint64_t> rows;
  };

  DumpPosition position;
  std::map<std::string, Table> tables;  // By how their files' names start. Without views.
  bool has_sections = false;            // Only mydumper writes this form.
  // Since 0.20, mydumper asks for each CREATE TABLE in that table's character set.
  bool uses_table_charsets = false;

  // Fails if the dump did not finish.
  static Result<DumpMetadata> Parse(std::string_view text);
};

}  // namespace binrelay
