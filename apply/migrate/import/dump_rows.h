#pragma once

// The rows in a dump's data files.

#include "apply/migrate/import/dump_format.h"
#include "apply/migrate/import/input_file.h"
#include "apply/migrate/import/row_inserter.h"

namespace binrelay {

class DumpRows {
 public:
  struct Heading {
    std::vector<std::string> columns;  // Empty if the file does not name them.
    std::string charset = "binary";
    std::string time_zone;  // Empty if the file does not say.
  };

  virtual ~DumpRows() = default;

  // False at the end.
  virtual Result<bool> Next(std::vector<Datum>& row) = 0;
  // Known once there is a row.
  const Heading& heading() const { return heading_; }

 protected:
  Heading& mutable_heading() { return heading_; }

 private:
  Heading heading_;
};

// The arguments must outlive the result.
std::unique_ptr<DumpRows> ReadSqlRows(InputFile& input, const DumpFormat& format);
std::unique_ptr<DumpRows> ReadCsvRows(InputFile& input, const DumpFormat& format,
                                      const TargetTable& table);

// What a backslash and `letter` stand for.
inline char Unescaped(int letter) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kMeanings("\0\b\n\r\t\x1a", 6);
  const std::size_t at = kLetters.find(static_cast<char>(letter));
  return at == std::string_view::npos ? static_cast<char>(letter) : kMeanings[at];
}

}  // namespace binrelay
