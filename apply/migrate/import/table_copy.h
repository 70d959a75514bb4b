#pragma once

// Copying a source's rows, bit for bit, through SQL.

#include <functional>
#include <map>

#include "apply/migrate/import/row_inserter.h"
#include "apply/server/source_reader.h"

namespace binrelay {

struct TableCopy {
  TargetTable source;
  TargetTable target;
  TableName into;  // The target's table, or one like it.
  // For columns of `source` that the server knows by other names.
  std::map<std::string, std::string> names_in_source;
  bool prefers_file = false;  // See RowInserter::PreferFile().

  // The quoted names of the columns that are written.
  std::string ColumnList() const;
};

// Values that are read along with each row, and not written.
struct ExtraColumns {
  std::vector<std::string> selections;
  Row last;  // Of the last row that the sink has been given.
};

// Passes on the statements for a transaction's worth of rows at a time.
using InsertSink = std::function<Status(std::vector<SqlStatement> statements, std::uint64_t rows)>;
Status ReadAsInserts(SourceReader& reader, const TableCopy& copy, const std::string& condition,
                     Target& target, const InsertSink& sink, ExtraColumns* extra = nullptr);

}  // namespace binrelay
