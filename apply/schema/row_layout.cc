#include "apply/schema/row_layout.h"

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "protocol/rows/charset.h"

namespace binrelay::schema {
namespace {

std::string_view TypeNamesOf(ColumnType type) {
  using enum ColumnType;
  switch (type) {
      // clang-format off
    case kTiny: return "tinyint";
    case kShort: return "smallint";
    case kInt24: return "mediumint";
    case kLong: return "int";
    case kLongLong: return "bigint";
    case kFloat: return "float";
    case kDouble: return "double";
    case kDecimal: return "decimal";
    case kBit: return "bit";
    case kYear: return "year";
    case kDate: return "date";
    case kTime: case kOldTime: return "time";
    case kDatetime: case kOldDatetime: return "datetime";
    case kTimestamp: case kOldTimestamp: return "timestamp";
    case kEnum: return "enum";
    case kSet: return "set";
    case kJson: return "json";
    case kVector: return "vector";
    case kVarchar: return "varchar varbinary";
    case kString: return "char binary uuid inet4 inet6";
    case kBlob: return "text tinytext mediumtext longtext blob tinyblob mediumblob longblob";
    case kGeometry: break;
      // clang-format on
  }
  return "";
}

std::string_view CharsetOfValues(const Column& column) {
  return column.collation.empty() ? "binary" : CharsetOf(column.collation);
}

bool MatchesColumn(const Column& column, const ColumnInfo& logged) {
  const DataType& type = column.type;
  if (!logged.name.empty() && !SameName(logged.name, column.name)) return false;
  if (logged.type == ColumnType::kGeometry) return type.family() == DataType::Family::kSpatial;
  if (!IsAmong(type.name, TypeNamesOf(logged.type))) return false;
  if (IsInteger(logged.type))
    return logged.is_unsigned.value_or(type.is_unsigned) == type.is_unsigned;
  if (logged.type == ColumnType::kDecimal)
    return type.length == logged.precision && type.scale == logged.scale;
  if (!IsString(logged.type)) return true;
  if (logged.collation && CharsetOfCollation(*logged.collation) != CharsetOfValues(column))
    return false;
  return !type.length || *type.length * MaxBytesPerCharacter(CharsetOfValues(column)) ==
                             logged.size - (logged.compressed ? 1U : 0U);
}

}  // namespace

bool MatchesLayout(const Table& table, const TableMap& layout) {
  std::size_t hidden = 0;
  for (const Index& index : table.indexes) {
    hidden += index.is_functional() ? index.parts.size() : index.is_hashed ? 1 : 0;
  }
  return layout.columns.size() <= table.columns.size() + hidden &&
         std::ranges::mismatch(table.columns, layout.columns, MatchesColumn).in1 ==
             table.columns.end();
}

void AddMetadata(const Table& table, TableMap& layout) {
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    ColumnInfo& logged = layout.columns[i];
    if (IsInteger(logged.type)) logged.is_unsigned = column.type.is_unsigned;
    if (IsString(logged.type) && !logged.collation)
      logged.collation = AnyCollationOf(CharsetOfValues(column));
  }
}

}  // namespace binrelay::schema
