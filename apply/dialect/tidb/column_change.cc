#include "apply/dialect/tidb/column_change.h"

#include <algorithm>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"

namespace binrelay {
namespace {

using TypeFamily = schema::DataType::Family;

std::uint64_t RoomIn(const schema::DataType& type) {
  if (type.family() != TypeFamily::kInteger) return type.length.value_or(0) + type.capacity();
  return type.name == "tinyint"     ? 1
         : type.name == "smallint"  ? 2
         : type.name == "mediumint" ? 3
         : type.name == "int"       ? 4
                                    : 8;
}

// Whether every value keeps its stored form.
bool OnlyWidens(const schema::DataType& from, const schema::DataType& to) {
  if (from.family() != to.family() || from.is_unsigned != to.is_unsigned) return false;
  switch (from.family()) {
    case TypeFamily::kInteger:
      return RoomIn(from) <= RoomIn(to);
    case TypeFamily::kText:
    case TypeFamily::kBytes: {
      const auto is_fixed = [](const auto& type) {
        return schema::IsAmong(type.name, "char binary");
      };
      if (from.name == "binary" || to.name == "binary") return from == to;
      return is_fixed(from) == is_fixed(to) && RoomIn(from) <= RoomIn(to);
    }
    case TypeFamily::kMembers:
      return from.name == to.name &&
             std::ranges::mismatch(from.members, to.members).in1 == from.members.end();
    default:
      return from.name == to.name && from.length == to.length && from.scale == to.scale;
  }
}

bool RefusesConversion(const schema::Column& from, const schema::Column& to) {
  const std::string_view was = schema::CharsetOf(from.collation);
  const std::string_view is = schema::CharsetOf(to.collation);
  const auto is_string = [](const schema::Column& column) {
    return column.type.has_collation() || column.type.family() == TypeFamily::kBytes;
  };
  if (is_string(from) && is_string(to))
    return was != is && !(is == "utf8mb4" && schema::IsAmong(was, "utf8 utf8mb3 latin1"));
  return to.type.family() == TypeFamily::kBit && from.type.family() != TypeFamily::kBit;
}

}  // namespace

ColumnChange ChangeOnTiDb(const schema::Column& from, const schema::Column& to) {
  // Whether the target has it stored depends on how it came there, which no definition says.
  if (to.is_generated()) return ColumnChange::kRecompute;
  if (from.is_generated() || RefusesConversion(from, to)) return ColumnChange::kCopy;
  if (!OnlyWidens(from.type, to.type)) return ColumnChange::kRewrite;
  // A collation of utf8mb3 sorts like its namesake of utf8mb4.
  const auto order_of = [](std::string_view collation) {
    return collation.substr(std::min(collation.find('_'), collation.size()));
  };
  const bool keeps_order =
      from.collation == to.collation ||
      (from.collation.starts_with("utf8") && order_of(from.collation) == order_of(to.collation));
  return keeps_order ? ColumnChange::kMetadata : ColumnChange::kReindex;
}

}  // namespace binrelay
