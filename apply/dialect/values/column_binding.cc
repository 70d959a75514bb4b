#include "apply/dialect/values/column_binding.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "base/wording.h"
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
  if (IsOfKindFor(target.type, source.type) && keeps_digits) return Status::Ok();
  const std::string digits =
      source.scale == 0 ? ""
                        : fmt::format(" with {} after the point", Counted(source.scale, "digit"));
  return Status(kColumnTypeDiffers,
                fmt::format("the target's column {} is {}, and the source's is {}{}", target.name,
                            target.declared, types.front(), digits));
}

// The binlog does not tell MariaDB's types from BINARY or from each other, and without metadata not
// even from CHAR. So only a mark can say that bytes are to become text.
Result<std::optional<MariaDbType>> TypeKeptAsText(const TargetColumn& target,
                                                  const ColumnInfo& source) {
  if (source.type != ColumnType::kString || target.collation.empty()) return std::nullopt;
  const std::optional<MariaDbType> marked = MariaDbType::Named(target.marked_type);
  if (marked && marked->bytes == source.size) return marked;

  const unsigned width = target.type.ends_with("char") ? target.scale : 0;
  const bool has_their_width =
      source.size == 4 ? width == 15
                       : source.size == 16 && (width == 36 || width == 39 || width == 45);
  const bool is_suspect = source.collation ? CharsetOfCollation(*source.collation) == "binary" &&
                                                 (source.size == 4 || source.size == 16)
                                           : has_their_width && target.marked_charset.empty();
  if (!is_suspect) return std::nullopt;
  const std::string types = source.size == 4 ? "inet4" : fmt::format("uuid or {}inet6", kTypeMark);
  return Status(
      kTypeMarkMissing,
      fmt::format(
          "the target's column {} is {}, and the binlog does not say which type the source's "
          "{}-byte value has. If the source's column is a MariaDB UUID or IP address, end the "
          "comment of the target's column with {}{}. If it is CHAR, end the comment with {} and "
          "the source's character set. If it is BINARY, make the target's column binary too",
          target.name, target.declared, source.size, kTypeMark, types, kCharsetMark));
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

std::uint64_t LongestCharacter(std::string_view charset) {
  const auto is_among = [charset](std::string_view names) {
    return std::ranges::count(Split(names, ' '), charset) > 0;
  };
  if (is_among("utf8mb4 utf16 utf16le utf32 gb18030")) return 4;
  if (is_among("utf8mb3 ujis eucjpms")) return 3;
  return is_among("ucs2 big5 gbk gb2312 sjis cp932 euckr") ? 2 : 1;
}

// Of an integer, or of the length of a TEXT or BLOB.
unsigned BytesByName(std::string_view type) {
  if (type.starts_with("tiny")) return 1;
  if (type == "smallint" || type == "text" || type == "blob") return 2;
  if (type.starts_with("medium")) return 3;
  return type == "bigint" ? 8 : 4;
}

bool IsNarrowerString(const BoundColumn& column) {
  const ColumnInfo& from = *column.source;
  const TargetColumn& to = *column.target;
  if (!to.collation.empty() && to.charset() != column.charset && to.charset() != "utf8mb4") {
    return true;
  }
  const auto longest = [](unsigned length_bytes) { return (1ULL << 8 * length_bytes) - 1; };
  const std::uint64_t bytes = from.type == ColumnType::kBlob
                                  ? longest(from.length_bytes)
                                  : from.size - (from.compressed ? 1U : 0U);
  const bool has_width = to.type.ends_with("char") || to.type.ends_with("binary");
  return bytes >
         (has_width ? to.scale * LongestCharacter(column.charset) : longest(BytesByName(to.type)));
}

}  // namespace

bool IsOfKindFor(std::string_view declared, ColumnType type) {
  return std::ranges::count(Split(TypesThatHold(type), ' '),
                            declared.substr(0, declared.find_first_of("( "))) > 0;
}

bool BoundColumn::IsNarrower() const {
  if (as_text) return target->type.ends_with("char") && target->scale < as_text->longest_text;
  if (IsString(source->type)) return IsNarrowerString(*this);
  if (source->type == ColumnType::kBit) return (target->scale + 7) / 8 < source->size;
  if (source->type == ColumnType::kDecimal) {
    const std::string_view numbers = Split(target->declared, '(').back();
    const std::uint64_t precision = ParseUnsigned(Split(numbers, ',').front()).value_or(0);
    return precision + source->scale < source->precision + target->scale;
  }
  if (!IsInteger(source->type)) return false;
  const unsigned bytes = BytesByName(target->type);
  if (is_unsigned == target->is_unsigned) return bytes < source->size;
  return target->is_unsigned || bytes <= source->size;
}

Result<std::vector<BoundColumn>> BindColumns(const TableMap& source, const TargetTable& target,
                                             ValueTraits traits) {
  std::vector<BoundColumn> columns;
  for (std::size_t field = 0; field < source.columns.size(); ++field) {
    const ColumnInfo& from = source.columns[field];
    if (from.name == kColumnToLeaveOut) continue;
    const std::size_t index = from.name.empty() ? field : target.Find(from.name).value_or(SIZE_MAX);
    if (index >= target.columns.size()) {
      if (source.columns.size() - field <= target.hidden_hashes) break;
      return Status(
          kColumnMissing,
          from.name.empty()
              ? fmt::format("the table has {} columns on the source, but only {} on the target",
                            source.columns.size(), target.columns.size())
              : "the target lacks the column " + from.name);
    }
    const TargetColumn& to = target.columns[index];
    TRY(CheckHolds(to, from));
    columns.push_back({field, &from, &to, QuoteName(to.name),
                       from.is_unsigned.value_or(to.is_unsigned), CharsetOfValues(from, to, traits),
                       traits});
    TRY_ASSIGN(columns.back().as_text, TypeKeptAsText(to, from));
    if (columns.back().as_text) columns.back().charset = "ascii";
  }
  return columns;
}

}  // namespace binrelay
