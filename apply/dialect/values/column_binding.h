#pragma once

#include "apply/dialect/dialect.h"
#include "apply/dialect/values/mariadb_types.h"
#include "apply/server/target_table.h"

namespace binrelay {

inline constexpr Status::Reason kColumnMissing = StopReason("column_missing");
inline constexpr Status::Reason kColumnTypeDiffers = StopReason("column_type_differs");
inline constexpr Status::Reason kTypeMarkMissing = StopReason("type_mark_missing");

// In place of a source column's name. No real one ends in a space.
inline constexpr std::string_view kColumnToLeaveOut = " ";

// A column of the source's rows, and the target's column that takes its values.
struct BoundColumn {
  std::size_t field = 0;
  const ColumnInfo* source = nullptr;
  const TargetColumn* target = nullptr;
  std::string quoted_name;
  // How to read the values. Where the source does not say, the target's column does.
  bool is_unsigned = false;
  std::string charset;
  ValueTraits traits;
  std::optional<MariaDbType> as_text;  // The source's type, if the target keeps it as text.
  bool is_in_any_zone = false;         // Whether a TIMESTAMP must not count on a session in UTC.

  bool is_writable() const { return target->generated == TargetColumn::Generated::kNo; }
  // Whether the source's column can have values for which the target's has no room.
  bool IsNarrower() const;
};

// Whether a column that is `declared` so is of a kind that takes such values.
bool IsOfKindFor(std::string_view declared, ColumnType type);

// Pairs columns by name where the source logs names, and otherwise by position. The target may have
// more. Fails unless each of its columns is of a type that can hold the source's values; whether a
// value fits is then for strict mode to say. The result borrows from both tables.
Result<std::vector<BoundColumn>> BindColumns(const TableMap& source, const TargetTable& target,
                                             ValueTraits traits);

}  // namespace binrelay
