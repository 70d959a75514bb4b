#include "apply/migrate/compare/compared_column.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "apply/migrate/compare/canonical.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// Starts text that UTF-8 cannot stand for, which goes on like _cp1250 X'81'. No UTF-8 has the byte.
constexpr std::string_view kRawTextMark = "\xff_";

bool HoldsNumbers(const TargetColumn* column) {
  return column->is_floating() || column->is_integer() || column->type == "decimal" ||
         column->type == "bit" || column->type == "year";
}

bool HoldsTimes(const TargetColumn* column) {
  return column->type.starts_with("date") || column->type.starts_with("time");
}

unsigned FractionDigitsOf(const TargetColumn* column) {
  return column->type == "decimal" || HoldsTimes(column) ? column->scale : 0;
}

// What a value lacks to have as many digits behind the point as any of its peers.
std::string FractionPadding(const TargetColumn& column,
                            const std::vector<const TargetColumn*>& peers) {
  const unsigned own = FractionDigitsOf(&column);
  const unsigned most = FractionDigitsOf(std::ranges::max(peers, {}, FractionDigitsOf));
  return (own == 0 && most > 0 ? "." : "") + std::string(most - own, '0');
}

std::string CastToBytes(const std::string& sql) { return "CAST(" + sql + " AS BINARY)"; }

std::string CastToUtf8(const std::string& sql) {
  return CastToBytes("CONVERT(" + sql + " USING utf8mb4)");
}

// Without CONCAT(), TiDB cuts a negative DECIMAL(4,4) short.
std::string PrintedWith(const std::string& sql, const std::string& padding) {
  return CastToBytes(fmt::format("CONCAT({}, '{}')", sql, padding));
}

// A double as a whole number and a power of two, which is exact. In SQL's text, servers differ in
// notation, and MySQL 8 drops the last digits of a long one. The 0.3 keeps round numbers away from
// where the rounding of LOG2() would matter.
std::string ExactDoubleSql(const std::string& number) {
  const std::string power = fmt::format("LEAST(FLOOR(LOG2(ABS({})) + 0.3e0), 1023e0)", number);
  return fmt::format(
      "IF({0} = 0, '0', CONCAT(CAST({0} / POW(2, {1}) * 9007199254740992e0 AS SIGNED), 'p', "
      "CAST({1} AS SIGNED)))",
      number, power);
}

// Whether each of its strings has a UTF-8 of its own.
bool ConvertsExactly(const std::string& charset) {
  return IsUtf8Charset(charset) || IsWideCharset(charset) || charset == "latin1" ||
         charset == "binary";
}

// Whether it has two codes for some characters, of which a literal finds only one.
bool HasTwinCodes(const std::string& charset) {
  return charset == "cp932" || charset == "sjis" || charset == "ujis" || charset == "eucjpms" ||
         charset == "big5" || charset == "armscii8";
}

// A server turns a byte that means nothing into a question mark, or into U+FFFD.
std::string LosesCharactersSql(const std::string& name, const std::string& charset) {
  const auto marks = [](const std::string& bytes) {
    return fmt::format("LENGTH({0}) - LENGTH(REPLACE({0}, X'3F', X''))", bytes);
  };
  const std::string utf8 = CastToUtf8(name);
  const std::string more_marks = marks(utf8) + " > " + marks(CastToBytes(name));
  if (charset == "gb18030") return more_marks;  // It has a U+FFFD of its own.
  return fmt::format("{} OR LOCATE(X'EFBFBD', {}) > 0", more_marks, utf8);
}

// In UTF-8, or behind kRawTextMark. Among columns of one character set, every byte counts.
std::string LegacyTextSql(const std::string& name, const std::string& charset, bool is_shared) {
  const std::string is_raw =
      is_shared ? fmt::format("CAST(CONVERT(CONVERT({} USING utf8mb4) USING {}) AS BINARY) <> {}",
                              name, charset, CastToBytes(name))
                : LosesCharactersSql(name, charset);
  return fmt::format("IF({}, CONCAT(X'{}', {}, X'27'), {})", is_raw,
                     ToHex(fmt::format("{}{} X'", kRawTextMark, charset)),
                     CastToBytes("HEX(" + CastToBytes(name) + ")"), CastToUtf8(name));
}

// An ENUM's invalid value prints like an empty member.
bool HasTwoEmptyValues(const std::vector<const TargetColumn*>& peers) {
  return std::ranges::all_of(peers, [](const auto* peer) { return peer->type == "enum"; }) &&
         std::ranges::any_of(peers, [](const TargetColumn* peer) {
           return Contains(peer->declared, "(''") || Contains(peer->declared, ",''");
         });
}

}  // namespace

ComparedColumn::ComparedColumn(TargetColumn column, const std::vector<const TargetColumn*>& peers)
    : column_(std::move(column)) {
  if (std::ranges::all_of(peers, HoldsNumbers)) {
    ReadAsNumber(peers);
  } else if (std::ranges::all_of(peers, HoldsTimes)) {
    ReadAsTime(peers);
  } else {
    ReadAsBytes(peers);
  }
  digest_ = "IFNULL(" + digest_ + ", 'N')";
}

// The arithmetic ends ZEROFILL, and gives every digit of a FLOAT.
void ComparedColumn::ReadAsNumber(const std::vector<const TargetColumn*>& peers) {
  is_number_ = true;
  const std::string name = QuoteName(column_.name);
  if (column_.is_floating()) {
    value_ = "(" + name + " * 1e0)";
    digest_ = ExactDoubleSql(value_);
    canonical_ = CanonicalDouble;
  } else {
    digest_ = value_ = PrintedWith(name + " + 0", FractionPadding(column_, peers));
  }
  has_common_digest_ = std::ranges::all_of(peers, [this](const TargetColumn* peer) {
    return peer->is_floating() == column_.is_floating();
  });
  if (!has_common_digest_ && !column_.is_floating()) canonical_ = CanonicalNumber;
}

void ComparedColumn::ReadAsTime(const std::vector<const TargetColumn*>& peers) {
  const bool lacks_time =
      column_.type == "date" &&
      std::ranges::any_of(peers, [](const TargetColumn* peer) { return peer->type != "date"; });
  digest_ = value_ = PrintedWith(QuoteName(column_.name),
                                 (lacks_time ? " 00:00:00" : "") + FractionPadding(column_, peers));
}

void ComparedColumn::ReadAsBytes(const std::vector<const TargetColumn*>& peers) {
  const auto any_is = [&peers](std::string_view type) {
    return std::ranges::any_of(peers, [type](const auto* peer) { return peer->type == type; });
  };
  const std::string name = QuoteName(column_.name);
  const std::string charset = column_.charset();
  const bool shares_charset =
      std::ranges::all_of(peers, [&](const auto* peer) { return peer->charset() == charset; });
  if (!ConvertsExactly(charset)) {
    value_ = LegacyTextSql(name, charset, shares_charset);
  } else if (column_.type == "json" || (charset != "binary" && !IsUtf8Charset(charset))) {
    value_ = CastToUtf8(name);
  } else if (charset != "binary") {
    // TiDB's CAST gives only as many bytes as the column has characters.
    value_ = "CONVERT(" + name + " USING binary)";
  } else if (HoldsNumbers(&column_)) {
    value_ = PrintedWith(name + (column_.is_floating() ? " * 1e0" : " + 0"), "");
  } else {
    const bool needs_printing = column_.type.starts_with("inet") || column_.type == "uuid";
    value_ = needs_printing ? PrintedWith(name, "") : CastToBytes(name);
  }
  digest_ = shares_charset && !ConvertsExactly(charset) ? CastToBytes(name) : value_;
  if (HasTwoEmptyValues(peers)) {
    digest_ = value_ = fmt::format("IF({} + 0 = 0, X'{}', {})", name,
                                   ToHex(fmt::format("{}invalid X''", kRawTextMark)), value_);
  }
  digest_ = "SHA2(" + digest_ + ", 256)";  // A whole row may be more than a server concatenates.

  const bool is_declared_alike = std::ranges::all_of(
      peers, [this](const TargetColumn* peer) { return peer->declared == column_.declared; });
  const bool are_sets =
      std::ranges::all_of(peers, [](const TargetColumn* peer) { return peer->type == "set"; });
  if (are_sets && !is_declared_alike) canonical_ = CanonicalSet;
  if (any_is("vector")) canonical_ = CanonicalVector;
  if (any_is("json")) canonical_ = CanonicalJson;
  has_common_digest_ = canonical_ == nullptr;
}

std::string ComparedColumn::Canonical(std::string read) const {
  if (canonical_ == nullptr) return read;
  return canonical_(read);
}

std::optional<std::string> ComparedColumn::Literal(const std::string& value) const {
  if (is_number_ && value.find_first_not_of("0123456789-.e") == std::string::npos)
    return column_.is_floating() && !Contains(value, "e") ? value + "e0" : value;
  if (column_.type.ends_with("binary") || column_.type.ends_with("blob"))
    return "X'" + ToHex(value) + "'";
  if (!IsValidUtf8(value)) return std::nullopt;
  return Quoted(value);
}

std::string ComparedColumn::Match(const std::string& value) const {
  const bool may_have_twin = HasTwinCodes(column_.charset()) &&
                             (!IsAscii(value) || value.find_first_of("\\~") != std::string::npos);
  const std::optional<std::string> literal = Literal(value);
  if (literal && !may_have_twin) return QuoteName(column_.name) + "=" + *literal;
  return fmt::format("{}=X'{}'", value_, ToHex(value));
}

std::string ComparedColumn::MatchExactly(const std::string& value) const {
  if (column_.collation.empty()) return Match(value);
  return fmt::format("{} AND {}=X'{}'", Match(value), value_, ToHex(value));
}

std::string ShownValue(const Cell& value) {
  constexpr std::size_t kLongest = 100;
  if (!value) return "NULL";
  const std::string more = value->size() > kLongest ? "..." : "";
  const std::string start = value->substr(0, kLongest);
  if (start.starts_with(kRawTextMark) && Contains(start, " X'") && IsAscii(start.substr(1)))
    return Printable(start.substr(1)) + more;
  return IsValidUtf8(*value) ? Quoted(start) + more : "X'" + ToHex(start) + "'" + more;
}

}  // namespace binrelay
