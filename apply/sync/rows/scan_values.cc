#include "apply/sync/rows/scan_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apply/dialect/values/literals.h"
#include "base/checksum.h"
#include "base/text.h"
#include "protocol/rows/charset.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

// Servers print floating-point numbers in their own ways, so those are hashed as fixed-point ones.
// Multiplying by a power of two is exact.
constexpr double kLargestHashedFloat = 4e12;
constexpr double kHashedFloatScale = 1 << 21;

// These read a string as a label or as bits, and a number as the value that they store.
bool IsSetByNumber(ColumnType type) {
  using enum ColumnType;
  return type == kEnum || type == kSet || type == kBit || type == kYear;
}

bool IsFloatOrDouble(ColumnType type) {
  return type == ColumnType::kFloat || type == ColumnType::kDouble;
}

// Whether the target's column holds the bytes that the literal has.
bool KeepsBytes(const BoundColumn& column) {
  const TargetColumn& target = *column.target;
  if (target.collation.empty())
    return target.type.ends_with("binary") || target.type.ends_with("blob");
  if (column.as_text) return !IsWideCharset(target.charset());
  return column.charset == target.charset() ||
         (IsUtf8Charset(column.charset) && IsUtf8Charset(target.charset()));
}

}  // namespace

std::string HashTermSql(const BoundColumn& column) {
  const ColumnType type = column.source->type;
  const std::string& name = column.quoted_name;
  const bool has_same_scale = column.source->scale == column.target->scale;
  if (IsSetByNumber(type)) return "CAST(" + name + " AS UNSIGNED)";
  // The sum ends ZEROFILL.
  if (IsInteger(type) || (type == ColumnType::kDecimal && has_same_scale)) return name + "+0";
  if (IsTemporal(type) && has_same_scale && !column.is_in_any_zone) return name;
  if (IsFloatOrDouble(type)) {
    return fmt::format("CAST(FLOOR(LEAST(GREATEST({0},-{1}e0),{1}e0)*{2}e0) AS SIGNED)", name,
                       std::llround(kLargestHashedFloat), std::llround(kHashedFloatScale));
  }
  return IsString(type) && KeepsBytes(column) ? "CRC32(" + name + ")" : "";
}

Status AppendHashTerm(const BoundColumn& column, const Field& field, std::string& out) {
  const ColumnInfo& source = *column.source;
  if (IsFloatOrDouble(source.type)) {
    const double value =
        std::clamp(FloatingValue(field.bytes), -kLargestHashedFloat, kLargestHashedFloat);
    out += std::to_string(std::llround(std::floor(value * kHashedFloatScale)));
  } else if (IsTemporal(source.type)) {
    AppendTemporal(field.bytes, source, out);
  } else if (IsString(source.type)) {
    std::string bytes =
        column.as_text ? column.as_text->Text(field.bytes) : std::string(field.bytes);
    // The binlog drops the zeros that pad a BINARY value.
    if (source.type == ColumnType::kString && column.charset == "binary")
      bytes.resize(std::max<std::size_t>(bytes.size(), source.size));
    out += std::to_string(Crc32(bytes));
  } else {
    return AppendLiteral(column, field, out);
  }
  return Status::Ok();
}

Result<std::string> AsStringLiteral(const BoundColumn& column, const Field& field) {
  const ColumnType type = column.source->type;
  if (field.state == Field::State::kNull) return std::string("NULL");
  if (column.target->type == "vector") return std::string();
  // AppendLiteral() gives only some of these values a character set, and a server would convert
  // those to that of the others.
  if (IsString(type) && !column.as_text && column.charset != "binary" &&
      !IsUtf8Charset(column.charset)) {
    return fmt::format("_{} X'{}'", column.charset, ToHex(field.bytes));
  }
  std::string literal;
  TRY(AppendLiteral(column, field, literal));
  if (IsInteger(type) || IsFloatOrDouble(type) || IsSetByNumber(type) ||
      type == ColumnType::kDecimal) {
    return "'" + literal + "'";
  }
  if (!literal.starts_with('\'') && !literal.starts_with("_binary'")) literal.clear();
  return literal;
}

std::string FromString(const BoundColumn& column, const std::string& sql) {
  return IsSetByNumber(column.source->type) ? "CAST(" + sql + " AS UNSIGNED)" : sql;
}

}  // namespace binrelay
