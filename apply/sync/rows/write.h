#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apply/dialect/values/generated_columns.h"
#include "apply/sync/rows/conflict_keys.h"

namespace binrelay {

class TableWriter;
struct ScannedChange;

// The session settings that a row needs.
struct RowMode {
  bool checks_foreign_keys = true;
  bool is_strict = true;

  friend auto operator<=>(RowMode, RowMode) = default;
};

// Some of a table's columns, by number. The top bit stands for all from there on.
using ColumnMask = std::uint64_t;
inline constexpr ColumnMask kAllColumns = ~ColumnMask{0};
constexpr ColumnMask MaskOf(std::size_t column) {
  return ColumnMask{1} << std::min<std::size_t>(column, 63);
}

// One change of a row, as SQL that is ready to go into a statement.
struct Write {
  enum class Form {
    kInsert,  // `text` is the row's values, for `columns`.
    kUpdate,  // `text` is all the values of the row that `key` finds, and still will.
    kDelete,  // `text` is the key as a row of values, if the statement is to list those.
    kAlone,   // `text` is a whole statement.
    // As kAlone, but `scanned` lets it share a statement: see SingleScan.
    kScannedUpdate,
    kScannedDelete,
  };

  const TableWriter* table = nullptr;
  Form form = Form::kAlone;
  RowMode mode;
  const std::string* columns = nullptr;
  std::string key;
  std::string text;
  Claims claims;
  std::vector<std::string> preludes;  // Statements that go before a write that is alone.
  std::shared_ptr<const ScannedChange> scanned;

  // Only for a table with generated columns: see GeneratedColumns.
  std::string match;
  std::shared_ptr<const GeneratedColumns::Bracket> own_zone;  // Then it is alone.
  std::size_t own_zone_bytes = 0;

  // For finding the net effect of several changes. The digests are 0 unless the image is whole.
  ColumnMask changed = 0;
  std::uint64_t before_digest = 0;
  std::uint64_t after_digest = 0;

  std::size_t size() const {
    std::size_t bytes = key.size() + text.size() + match.size() + own_zone_bytes;
    for (const std::string& prelude : preludes) bytes += prelude.size();
    return bytes;
  }
};

}  // namespace binrelay
