#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apply/migrate/dump/input_file.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

// What the values in a row stand for.
struct RowHeading {
  std::vector<std::string> columns;  // Empty if the dump does not name them.
  std::string charset = "binary";    // "binary" for each column's own.
  std::string time_zone;             // Empty if the dump does not say.
};

// The FIELDS and LINES clauses of a LOAD DATA that would read a file.
struct CsvDialect {
  enum class Encoding { kNone, kHex, kBase64 };

  std::string separator = "\t";
  std::string quote;
  std::string escape = "\\";
  std::string line_start;
  std::string line_end = "\n";
  std::string null = "\\N";
  std::uint64_t ignored_lines = 0;
  std::vector<Encoding> encodings;  // By column.
};

// Rows of one table, which one worker loads: a whole file, or a run of INSERTs in a larger one.
struct DataFile {
  enum class Format {
    kSql,
    kDumplingSql,  // Its text is UTF-8, although it says SET NAMES binary.
    kDumplingCsv,  // Its dialect comes from the user's flags and its header.
    kLoadData,     // The dump states its dialect.
  };
  struct Section {
    InputFile::Place begin;
    std::uint64_t end = 0;
  };

  std::string name;  // Within the dump's folder.
  TableName table;
  Format format = Format::kSql;
  std::uint64_t bytes = 0;                    // On the disk, or for a section after decompression.
  RowHeading heading;                         // As far as it is known from outside these bytes.
  std::shared_ptr<const CsvDialect> dialect;  // For kLoadData.
  std::optional<Section> section;
  std::optional<std::uint64_t> stated_bytes;  // After decompression.

  // Its name in the target's ledger. A file with sections may be renamed or compressed meanwhile.
  std::string LedgerName() const {
    return section ? "@" + std::to_string(section->begin.offset) : name;
  }
};

}  // namespace binrelay
