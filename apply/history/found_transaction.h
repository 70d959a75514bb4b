#pragma once

#include <array>
#include <map>

#include "apply/stream/changes.h"

namespace binrelay {

// A transaction that `find` lists, with only what matched in it.
struct FoundTransaction {
  using RowCounts = std::array<std::uint64_t, kRowOpNames.size()>;  // By RowOp.

  SourceTransaction source;
  std::uint32_t epoch = 0;
  std::map<TableName, RowCounts> tables;
  std::string sql;  // The statements, as far as the source logs them.
  bool is_sql_cut = false;
  bool has_ddl = false;
  bool has_rows_as_statement = false;

  // What goes beyond 64 KiB is cut off.
  void AddSql(Bytes statement);
  std::uint64_t RowCount() const;

  // Each is one line, with its end.
  std::string ToJson() const;
  std::string ToText() const;
};

}  // namespace binrelay
