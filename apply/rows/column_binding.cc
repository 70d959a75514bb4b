#include "apply/rows/column_binding.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/target/sql_text.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// The first is the source's own, for messages.
std::string_view TypesThatHold(ColumnType type) {
  using enum ColumnType;
  if (IsInteger(type)) return "integer tinyint smallint mediumint int bigint";
  if (IsString(type)) {
    return "string char varchar binary varbinary tinytext text mediumtext longtext tinyblob blob "
           "mediumblob longblob json uuid inet4 inet6 vector";
  }
  switch (type) {
    case kFloat:
      return "float double";
    case kDouble:
      return "double";
    case kDecimal:
      return "decimal";
    case kDate:
      return "date";
    case kTime:
    case kOldTime:
      return "time";
    case kDatetime:
    case kOldDatetime:
      return "datetime";
    case kTimestamp:
    case kOldTimestamp:
      return "timestamp";
    case kYear:
      return "year";
    case kBit:
      return "bit";
    case kEnum:
      return "enum";
    case kSet:
      return "set";
    case kJson:
      return "json longtext";
    case kVector:
      return "vector";
    default:
      return "geometry point linestring polygon multipoint multilinestring multipolygon "
             "geomcollection geometrycollection";
  }
}

// Strict mode lets a server round away digits after the point.
Status CheckHolds(const TargetColumn& target, const ColumnInfo& source) {
  using enum ColumnType;
  const std::vector<std::string_view> types = Split(TypesThatHold(source.type), ' ');
  // MariaDB once stored fractions under the old type numbers, in a layout that it does not log.
  const bool is_old =
      source.type == kOldTime || source.type == kOldDatetime || source.type == kOldTimestamp;
  const bool keeps_digits = is_old ? target.scale == 0 : target.scale >= source.scale;
  if (std::ranges::count(types, target.type) > 0 && keeps_digits) return Status::Ok();
  const std::string digits =
      source.scale == 0 ? "" : fmt::format(" with {} digits after the point", source.scale);
  return Status::Diverged(fmt::format("the target's column {} is {}, and the source's is {}{}",
                                      target.name, target.declared, types.front(), digits));
}

std::string CharsetOfValues(const ColumnInfo& source, const TargetColumn& target,
                            ValueTraits traits) {
  const std::string_view logged = source.collation ? CharsetOfCollation(*source.collation) : "";
  if (target.type == "json" && logged.empty()) return "utf8mb4";
  if (logged.empty() && traits.wants_utf8 && !target.marked_charset.empty()) {
    return target.marked_charset;
  }
  const bool is_binary = target.collation.empty() && target.type != "json";
  return logged.empty() || is_binary ? target.charset() : std::string(logged);
}

}  // namespace

Result<std::vector<BoundColumn>> BindColumns(const TableMap& source, const TargetTable& target,
                                             ValueTraits traits) {
  std::vector<BoundColumn> columns;
  for (std::size_t field = 0; field < source.columns.size(); ++field) {
    const ColumnInfo& from = source.columns[field];
    const std::size_t index = from.name.empty() ? field : target.Find(from.name).value_or(SIZE_MAX);
    if (index >= target.columns.size()) {
      if (source.columns.size() - field <= target.hidden_hashes) break;
      return Status::Diverged(from.name.empty()
                                  ? fmt::format("the source has {} columns, and the target only {}",
                                                source.columns.size(), target.columns.size())
                                  : "the target lacks the column " + from.name);
    }
    const TargetColumn& to = target.columns[index];
    TRY(CheckHolds(to, from));
    columns.push_back({field, &from, &to, QuoteName(to.name),
                       from.is_unsigned.value_or(to.is_unsigned), CharsetOfValues(from, to, traits),
                       traits});
  }
  return columns;
}

}  // namespace binrelay
