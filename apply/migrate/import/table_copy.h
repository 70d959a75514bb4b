#pragma once

// Copying a source's rows, bit for bit, through SQL.

#include <atomic>

#include "apply/migrate/import/row_inserter.h"
#include "apply/server/source_reader.h"

namespace binrelay {

struct TableCopy {
  TargetTable source;
  TargetTable target;
  TableName into;  // The target's table, or one like it.

  // The quoted names of the columns that are copied.
  std::string ColumnList() const;
};

// Conditions that divide a table's rows into parts of some 100,000, by the first column of its key
// if that is an integer. Otherwise there is one part.
Result<std::vector<std::string>> DivideTable(SourceReader& reader, const TargetTable& table,
                                             std::uint64_t estimated_rows);

Status CopyRows(SourceReader& reader, const TableCopy& copy, const std::string& condition,
                ValueTraits traits, BulkWriter& writer, std::atomic<std::uint64_t>& copied_rows);

// Moves all rows from one table of the target to another, a part in each transaction, so that it
// can be stopped at any point and run again.
Status MoveRows(Target& target, const TableName& from, const TableName& to,
                const std::string& columns);

}  // namespace binrelay
