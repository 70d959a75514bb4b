#pragma once

// A Table_map event: how the row events after it are laid out.

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "protocol/binlog/event.h"

namespace binrelay {

// MySQL's own numbers. CHAR and BINARY are kString, and every TEXT and BLOB is kBlob.
enum class ColumnType : std::uint8_t {
  kTiny = 1,
  kShort = 2,
  kLong = 3,
  kFloat = 4,
  kDouble = 5,
  kOldTimestamp = 7,  // The three old ones are from before MySQL 5.6, and have no fraction.
  kLongLong = 8,
  kInt24 = 9,
  kDate = 10,
  kOldTime = 11,
  kOldDatetime = 12,
  kYear = 13,
  kVarchar = 15,
  kBit = 16,
  kTimestamp = 17,
  kDatetime = 18,
  kTime = 19,
  kVector = 242,
  kJson = 245,
  kDecimal = 246,
  kEnum = 247,
  kSet = 248,
  kBlob = 252,
  kString = 254,
  kGeometry = 255,
};

inline bool IsInteger(ColumnType type) {
  using enum ColumnType;
  return type == kTiny || type == kShort || type == kInt24 || type == kLong || type == kLongLong;
}

inline bool IsString(ColumnType type) {
  return type == ColumnType::kVarchar || type == ColumnType::kString || type == ColumnType::kBlob;
}

struct ColumnInfo {
  ColumnType type{};
  std::uint8_t length_bytes = 0;  // Of the length before each value. 0 if all have `size` bytes.
  std::uint32_t size = 0;         // For CHAR and VARCHAR, the most that a value may have.
  std::uint8_t precision = 0;     // Of a DECIMAL.
  std::uint8_t scale = 0;         // Digits after the point, also of a time.
  bool nullable = false;
  bool compressed = false;  // MariaDB's column attribute.

  // What the server logs only under binlog_row_metadata: MINIMAL gives the first two.
  std::optional<bool> is_unsigned;
  std::optional<std::uint16_t> collation;
  std::string name;
  std::vector<std::string> members;  // Of an ENUM or SET, in the column's character set.
};

struct TableName {
  std::string schema;
  std::string table;

  std::string ToString() const { return table.empty() ? schema : schema + "." + table; }
  friend auto operator<=>(const TableName&, const TableName&) = default;
};

struct TableMap {
  TableName name;
  std::vector<ColumnInfo> columns;
};

// What ties a row event to its Table_map. Both begin with it.
inline std::uint64_t TableIdOf(const Event& event) { return ByteReader(event.body()).Fixed(6); }

Result<TableMap> ParseTableMap(const Event& event, bool is_mariadb);

}  // namespace binrelay
