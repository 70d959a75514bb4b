#include "apply/dialect/values/literals.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "apply/dialect/values/json_literal.h"
#include "apply/schema/sql_text.h"
#include "base/checksum.h"
#include "base/text.h"
#include "protocol/rows/charset.h"
#include "protocol/rows/values.h"
#include "protocol/sql/lexer.h"

namespace binrelay {
namespace {

using enum ColumnType;

template <class Integer>
void AppendInteger(Integer value, std::string& out) {
  std::array<char, 24> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

// The server drops the zeros that pad a BINARY value, and counts them in a comparison.
void AppendBinary(const ColumnInfo& source, Bytes bytes, std::string& out) {
  out += "_binary";
  if (source.type != kString || bytes.size() >= source.size) return AppendQuoted(bytes, out);
  AppendQuoted(std::string(bytes).append(source.size - bytes.size(), '\0'), out);
}

Status AppendValue(const BoundColumn& column, Bytes bytes, std::string& out) {
  const ColumnInfo& source = *column.source;
  const ColumnType type = source.type;
  if (IsInteger(type) && !column.is_unsigned) {
    AppendInteger(SignedLittleEndian(bytes), out);
  } else if (IsInteger(type) || type == kEnum || type == kSet) {
    AppendInteger(LittleEndian(bytes), out);
  } else if (column.as_text) {
    AppendQuoted(column.as_text->Text(bytes), out);
  } else if (column.is_in_any_zone) {
    std::string utc = "'";
    AppendTemporal(bytes, source, utc);
    out += InSessionZone(utc + "'", "+00:00");
  } else if (IsString(type) && column.charset != "binary") {
    return AppendText(bytes, column.charset, column.traits, out);
  } else if (IsTemporal(type)) {
    AppendTemporal(bytes, source, out += '\'');
    out += '\'';
  } else if (type == kDecimal) {
    AppendDecimal(bytes, source.precision, source.scale, out);
  } else if (type == kFloat || type == kDouble) {
    return AppendDoubleLiteral(FloatingValue(bytes), out);
  } else if (type == kBit || type == kYear) {
    AppendInteger(type == kBit ? BigEndian(bytes) : YearValue(bytes), out);
  } else if (type == kJson) {
    return AppendJsonDocument(bytes, column.traits, out);
  } else {
    AppendBinary(source, bytes, out);
  }
  return Status::Ok();
}

// An expression in `{}` that is equal for two values only if they are the same.
std::string_view ExactForm(const BoundColumn& column) {
  const ColumnType type = column.source->type;
  if (column.target->type == "json") return "CAST(CAST({} AS JSON) AS BINARY)";
  if (type == kSet) return "CAST({} AS UNSIGNED)";
  if (type == kJson || type == kGeometry || type == kVector) return "CAST({} AS BINARY)";
  if (!IsString(type) || column.target->collation.empty()) return "{}";
  const bool is_recoded = column.traits.wants_utf8 || column.charset != column.target->charset();
  return is_recoded ? "CAST(CONVERT({} USING utf8mb4) AS BINARY)" : "CAST({} AS BINARY)";
}

// The catalogue shows three characters of a member escaped, and a backslash as it is. So the value
// is escaped alike. Only its number tells no members from one that is empty.
std::string MatchByMembers(const BoundColumn& column, std::uint64_t bits) {
  std::vector<std::string> members;
  std::uint64_t bit = 1;
  for (Tokens tokens(column.target->shown_type, {.backslash_escapes = false}); !tokens.AtEnd();) {
    const Token& token = tokens.Next();
    if (token.kind != Token::Kind::kString) continue;
    if ((bits & bit) != 0) members.push_back(token.text);
    bit <<= 1;
  }
  const std::string text = Join(members, ",");
  const std::string by_number =
      fmt::format(" AND {0} = '' AND {0} IS {1}", column.quoted_name, bits == 0 ? "FALSE" : "TRUE");
  return fmt::format(
      R"(CAST(REPLACE(REPLACE(REPLACE(CONVERT({0} USING utf8mb4),'\n','\\n'),'\r','\\r'),'\0','\\0') )"
      "AS BINARY) = CAST({1} AS BINARY){2}",
      column.quoted_name, Quoted(text), text.empty() ? by_number : "");
}

}  // namespace

Status AppendText(Bytes bytes, const std::string& charset, ValueTraits traits, std::string& out) {
  const bool is_plain =
      IsUtf8Charset(charset) ? IsValidUtf8(bytes) : ExtendsAscii(charset) && IsAscii(bytes);
  if (is_plain) {
    AppendQuoted(bytes, out);
  } else if (traits.wants_utf8) {
    TRY_ASSIGN(const std::string text, ToUtf8(bytes, charset));
    AppendQuoted(text, out);
  } else {
    out += fmt::format("_{} X'{}'", IsUtf8Charset(charset) ? "utf8mb4" : charset, ToHex(bytes));
  }
  return Status::Ok();
}

// The zero value is the same everywhere, and CONVERT_TZ() would make it NULL.
std::string InSessionZone(const std::string& timestamp, const std::string& zone) {
  if (timestamp == "NULL" || timestamp.starts_with("'0000")) return timestamp;
  return fmt::format("CONVERT_TZ({},{},@@time_zone)", timestamp, Quoted(zone));
}

Status AppendLiteral(const BoundColumn& column, const Field& field, std::string& out) {
  if (field.state == Field::State::kNull) {
    out += "NULL";
    return Status::Ok();
  }
  const Status outcome = field.state == Field::State::kValue
                             ? AppendValue(column, field.bytes, out)
                             : AppendJsonEdits(column.quoted_name, field.bytes, column.traits, out);
  return outcome.ok() ? outcome : outcome.In("column " + column.target->name);
}

Status AppendExactMatch(const BoundColumn& column, const Field& field, std::string& out) {
  const std::string& name = column.quoted_name;
  if (field.state == Field::State::kNull) {
    out += name + " IS NULL";
    return Status::Ok();
  }
  if (column.traits.rounds_wide_sets && column.source->type == kSet && !IsComparable(column)) {
    out += MatchByMembers(column, LittleEndian(field.bytes));
    return Status::Ok();
  }
  std::string literal;
  TRY(AppendLiteral(column, field, literal));
  const std::string_view form = ExactForm(column);
  if (form != "{}" && column.target->is_indexed && IsComparable(column)) {
    out += fmt::format("{} = {} AND ", name, literal);  // So that the index can be used.
  }
  out += fmt::format(fmt::runtime(form), name) + " = " + fmt::format(fmt::runtime(form), literal);
  return Status::Ok();
}

bool LookAlike(const BoundColumn& column, const Field& a, const Field& b) {
  return a.state == b.state && DigestOfLook(column, a) == DigestOfLook(column, b);
}

std::uint64_t DigestOfLook(const BoundColumn& column, const Field& field) {
  if (field.state == Field::State::kNull) return 1;
  if (!column.traits.blurs_json_types) return Xxh3(field.bytes);
  const ColumnType type = column.source->type;
  if ((type == kFloat || type == kDouble) && FloatingValue(field.bytes) == 0) return 2;
  if (column.target->type != "json") return Xxh3(field.bytes);
  if (type != kJson) return 3;  // Texts that differ may be one document.
  // A damaged document fails where its literal is made.
  const Result<std::uint64_t> digest = DigestIgnoringJsonTypes(field.bytes);
  return digest.ok() ? *digest : Xxh3(field.bytes);
}

// Servers compare a SET with a number as doubles, which lose its last members.
bool IsComparable(const BoundColumn& column) {
  const ColumnType type = column.source->type;
  return type != kGeometry && type != kVector && type != kJson && column.target->type != "json" &&
         (type != kSet || column.source->size < 8);
}

}  // namespace binrelay
