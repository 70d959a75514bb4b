#pragma once

// Copying a source's rows, bit for bit, through SQL.

#include <atomic>
#include <functional>
#include <map>

#include "apply/migrate/import/row_inserter.h"
#include "apply/server/source_reader.h"

namespace binrelay {

struct TableCopy {
  TargetTable source;
  TargetTable target;
  TableName into;  // The target's table, or one like it.
  // If set, gives a statement for each transaction, which has that many rows.
  std::function<SqlStatement(std::int64_t rows)> count_rows;
  // For columns of `source` that the server knows by other names.
  std::map<std::string, std::string> names_in_source;

  // The quoted names of the columns that are written.
  std::string ColumnList() const;
};

// Conditions that divide a table's rows into parts of some 100,000, by the first column of its key
// if that is an integer. Otherwise there is one part.
Result<std::vector<std::string>> DivideTable(SourceReader& reader, const TargetTable& table,
                                             std::uint64_t estimated_rows);

// Passes on the statements for a transaction's worth of rows at a time.
using InsertSink = std::function<Status(std::vector<SqlStatement> statements, std::uint64_t rows)>;
Status ReadAsInserts(SourceReader& reader, const TableCopy& copy, const std::string& condition,
                     Target& target, const InsertSink& sink);

Status CopyRows(SourceReader& reader, const TableCopy& copy, const std::string& condition,
                BulkWriter& writer, std::atomic<std::uint64_t>& copied_rows);

}  // namespace binrelay
