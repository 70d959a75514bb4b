#pragma once

// The rows in a dump's data files.

#include "apply/migrate/dump/data_file.h"
#include "apply/migrate/dump/dump_format.h"
#include "apply/migrate/import/row_inserter.h"

namespace binrelay {

class DumpRows {
 public:
  explicit DumpRows(RowHeading heading) : heading_(std::move(heading)) {}
  virtual ~DumpRows() = default;

  // False at the end.
  virtual Result<bool> Next(std::vector<Datum>& row) = 0;
  // Known once there is a row.
  const RowHeading& heading() const { return heading_; }
  // Whether the file has ended inside a line, so that its last value may have been cut short.
  virtual bool lacks_last_line_break() const { return false; }

 protected:
  RowHeading& mutable_heading() { return heading_; }

 private:
  RowHeading heading_;
};

// `input` must be at the start of the file or section. The arguments must outlive the result.
std::unique_ptr<DumpRows> ReadSqlRows(InputFile& input, const DataFile& file,
                                      const DumpFormat& format);
// With `table`, the names in a header are checked.
std::unique_ptr<DumpRows> ReadCsvRows(InputFile& input, const DataFile& file,
                                      const DumpFormat& format, const TargetTable* table);

inline std::unique_ptr<DumpRows> ReadRows(InputFile& input, const DataFile& file,
                                          const DumpFormat& format, const TargetTable* table) {
  const bool is_sql =
      file.format == DataFile::Format::kSql || file.format == DataFile::Format::kDumplingSql;
  return is_sql ? ReadSqlRows(input, file, format) : ReadCsvRows(input, file, format, table);
}

}  // namespace binrelay
