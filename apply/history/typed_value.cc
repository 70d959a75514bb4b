#include "apply/history/typed_value.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <charconv>

#include "apply/schema/names.h"
#include "base/text.h"
#include "base/time.h"
#include "protocol/binlog/gtid.h"
#include "protocol/rows/charset.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

using enum ColumnType;
using Form = std::optional<std::string>;

bool IsDigits(std::string_view text) { return std::ranges::all_of(text, IsDigit); }

std::string_view WithoutTrailing(std::string_view text, char c) {
  return text.substr(0, text.find_last_not_of(c) + 1);
}

// What stands between the quotes of 'text', or of x'00ff' for the prefix "x".
std::optional<std::string_view> Unquoted(std::string_view text, std::string_view prefix = "") {
  if (!StartsWithIgnoreCase(text, prefix)) return std::nullopt;
  text.remove_prefix(prefix.size());
  const bool is_quoted =
      text.size() >= 2 && text.front() == text.back() && Contains("'\"", text.substr(0, 1));
  return is_quoted ? std::optional(text.substr(1, text.size() - 2)) : std::nullopt;
}

Form HexBytes(std::string_view text) {
  if (text.size() > 2 && StartsWithIgnoreCase(text, "0x")) return FromHex(text.substr(2));
  const std::optional<std::string_view> digits = Unquoted(text, "x");
  return digits ? FromHex(*digits) : std::nullopt;
}

// Without the zeros and signs that do not count: "+042.50" is "42.5".
Form PlainNumber(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t point = std::min(text.find('.'), text.size());
  std::string_view whole = text.substr(0, point);
  std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  if ((whole.empty() && fraction.empty()) || !IsDigits(whole) || !IsDigits(fraction)) return {};
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  fraction = WithoutTrailing(fraction, '0');
  if (whole.empty() && fraction.empty()) return "0";
  return fmt::format("{}{}{}{}", is_negative ? "-" : "", whole, fraction.empty() ? "" : ".",
                     fraction);
}

std::string StoredAs(std::uint64_t number, const ColumnInfo& column) {
  std::string bytes;
  ByteWriter(bytes).Fixed(number, std::min<std::size_t>(column.size, sizeof number));
  return bytes;
}

// Where the sign is unknown, both readings of the bits are accepted.
Form StoredInteger(std::string_view text, const ColumnInfo& column) {
  if (schema::IsAmong(text, "TRUE FALSE")) text = EqualsIgnoreCase(text, "TRUE") ? "1" : "0";
  const std::string number = PlainNumber(text).value_or("");
  const bool is_negative = number.starts_with('-');
  const std::optional<std::uint64_t> magnitude = ParseUnsigned(number.substr(is_negative ? 1 : 0));
  if (!magnitude || (is_negative && column.is_unsigned == true)) return {};
  const std::uint64_t sign_bit = std::uint64_t{1} << (8 * column.size - 1);
  const std::uint64_t most = is_negative                   ? sign_bit
                             : column.is_unsigned == false ? sign_bit - 1
                                                           : sign_bit | (sign_bit - 1);
  if (*magnitude > most) return {};
  return StoredAs(is_negative ? 0 - *magnitude : *magnitude, column);
}

template <class Number, class... Base>
std::optional<Number> ParseWhole(std::string_view text, Base... base) {
  Number number{};
  const char* const begin = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(begin, begin + text.size(), number, base...);
  return error == std::errc() && end == begin + text.size() ? std::optional(number) : std::nullopt;
}

// Adding zero makes 0 of -0.
std::string FloatingForm(double number) { return fmt::format("{}", number + 0.0); }

Form Floating(std::string_view text, ColumnType type) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<double> number =
      type == kFloat ? std::optional<double>(ParseWhole<float>(text)) : ParseWhole<double>(text);
  return number ? Form(FloatingForm(*number)) : std::nullopt;
}

Form Bits(std::string_view text) {
  std::optional<std::uint64_t> number = ParseUnsigned(text);
  if (const auto digits = Unquoted(text, "b")) number = ParseWhole<std::uint64_t>(*digits, 2);
  if (const Form bytes = HexBytes(text); bytes && bytes->size() <= 8) number = BigEndian(*bytes);
  return number ? PlainNumber(std::to_string(*number)) : std::nullopt;
}

// A label, or several for a SET, or else the number that the server stores.
Form StoredMembers(std::string_view text, const ColumnInfo& column) {
  const auto number_of = [&column](std::string_view label) {
    std::optional<std::uint64_t> found;
    for (std::size_t i = 0; i < column.members.size(); ++i) {
      const std::uint64_t number = column.type == kEnum ? i + 1 : std::uint64_t{1} << (i % 64);
      const Result<FieldText> member =
          ReadField(column, {Field::State::kValue, StoredAs(number, column)});
      if (member.ok() && member->text == label) return std::optional(number);
      if (member.ok() && schema::SameName(member->text, label)) found = number;
    }
    return found;
  };
  std::uint64_t number = 0;
  for (const auto label : column.type == kSet ? Split(text, ',') : std::vector{text}) {
    const std::optional<std::uint64_t> member = number_of(label);
    if (!member && !ParseUnsigned(text) && !text.empty()) return {};
    number |= member.value_or(ParseUnsigned(text).value_or(0));
  }
  const std::string bytes = StoredAs(number, column);
  return LittleEndian(bytes) == number ? Form(bytes) : std::nullopt;
}

// All numbers of a date or a time, so that "2024-3-1" and "2024-03-01 00:00:00.000" are alike.
Form TemporalParts(std::string_view text, ColumnType type) {
  const bool is_time = type == kTime || type == kOldTime;
  const std::string_view separators = is_time ? "::" : "-- ::";
  std::string form = is_time && text.starts_with('-') ? "-" : "";
  text.remove_prefix(form.size());
  const std::size_t point = std::min(text.find('.'), text.size());
  const Form fraction = PlainNumber("0" + std::string(text.substr(point)));
  text = text.substr(0, point);
  for (std::size_t i = 0; i <= separators.size(); ++i) {
    const std::size_t end = i < separators.size() ? text.find(separators[i]) : text.size();
    const bool is_optional = i >= (is_time ? 2U : 3U);
    const auto number = text.empty() && is_optional ? 0 : ParseUnsigned(text.substr(0, end));
    if (!number || !fraction) return {};
    form += std::to_string(*number) + ' ';
    text.remove_prefix(end < text.size() ? end + 1 : text.size());
  }
  return form + fraction.value_or("");
}

Form Temporal(std::string_view typed, ColumnType type) {
  std::string text(typed);
  const bool has_zone = (type == kTimestamp || type == kOldTimestamp) && Contains(text, ":");
  if (const auto time = ParseTime(text); time && has_zone) text = FormatTime(*time);
  std::ranges::replace(text, 'T', ' ');
  return TemporalParts(WithoutTrailing(text, 'Z'), type);
}

Form Document(std::string_view text) {
  const auto document = nlohmann::json::parse(text, nullptr, false);
  return document.is_discarded() ? std::nullopt : Form(document.dump());
}

std::string_view CharsetOf(const ColumnInfo& column) {
  return column.collation ? CharsetOfCollation(*column.collation) : "";
}

// The server drops the padding of CHAR and BINARY.
std::string Unpadded(std::string_view text, const ColumnInfo& column) {
  if (column.type != kString) return std::string(text);
  return std::string(WithoutTrailing(text, CharsetOf(column) == "binary" ? '\0' : ' '));
}

std::string StringForm(Bytes stored, const ColumnInfo& column) {
  const std::string_view charset = CharsetOf(column);
  if (charset.empty() || charset == "binary" || IsUtf8Charset(charset)) {
    return Unpadded(stored, column);
  }
  const Result<std::string> text = ToUtf8(stored, charset);
  return Unpadded(text.ok() ? *text : stored, column);
}

// A form in which two values of a column are the same text if they are equal.
Result<std::string> ComparableForm(const Field& field, const ColumnInfo& column) {
  const ColumnType type = column.type;
  if (IsString(type)) return StringForm(field.bytes, column);
  if (IsInteger(type) || type == kEnum || type == kSet) return std::string(field.bytes);
  if (type == kFloat || type == kDouble) return FloatingForm(FloatingValue(field.bytes));
  TRY_ASSIGN(const FieldText value, ReadField(column, field));
  if (IsTemporal(type)) return TemporalParts(value.text, type).value_or(value.text);
  if (type == kJson) return Document(value.text).value_or(value.text);
  if (value.kind == FieldText::Kind::kBytes) return value.text;
  return PlainNumber(value.text).value_or(value.text);
}

// The same for what a user has typed.
Form ComparableForm(std::string_view text, const ColumnInfo& column) {
  const ColumnType type = column.type;
  if (IsString(type)) return Unpadded(text, column);
  if (type == kEnum || type == kSet) return StoredMembers(text, column);
  text = Trim(text);
  if (IsInteger(type)) return StoredInteger(text, column);
  if (type == kFloat || type == kDouble) return Floating(text, type);
  if (type == kDecimal || type == kYear) return PlainNumber(text);
  if (type == kBit) return Bits(text);
  if (IsTemporal(type)) return Temporal(text, type);
  return type == kJson ? Document(text) : HexBytes(text);
}

// The binlog has MariaDB's UUID, INET4 and INET6 as BINARY.
Form UuidOrAddressBytes(const std::string& text) {
  if (const std::optional<Uuid> uuid = Uuid::Parse(text)) return std::string(uuid->bytes());
  std::array<char, sizeof(in6_addr)> address{};
  if (inet_pton(AF_INET, text.c_str(), address.data()) == 1) {
    return std::string(address.data(), sizeof(in_addr));
  }
  if (inet_pton(AF_INET6, text.c_str(), address.data()) != 1) return {};
  return std::string(address.data(), address.size());
}

std::string_view ExpectedOf(const ColumnInfo& column) {
  const ColumnType type = column.type;
  if (type == kEnum || type == kSet) {
    return column.members.empty() ? "a number, and the column's labels are unknown"
                                  : "one of the column's labels";
  }
  if (IsInteger(type)) return "an integer in the column's range";
  if (type == kTime || type == kOldTime) return "a time such as 12:00:00";
  if (IsTemporal(type)) return "a date such as 2024-03-01 or 2024-03-01 12:00:00";
  if (type == kJson) return "a JSON document";
  return type == kGeometry || type == kVector ? "bytes such as 0x00ff" : "a number";
}

}  // namespace

Result<TypedValue> TypedValue::Parse(std::string_view text, const ColumnInfo& column) {
  TypedValue value;
  value.is_null_ = EqualsIgnoreCase(text, "NULL");
  if (value.is_null_) return value;
  const auto add = [&value](Form form) {
    if (form) value.forms_.push_back(*std::move(form));
  };
  add(ComparableForm(text, column));
  if (const auto inner = Unquoted(text)) add(ComparableForm(*inner, column));
  const Form bytes = HexBytes(text);
  if (bytes && IsString(column.type)) add(StringForm(*bytes, column));
  const Form packed =
      CharsetOf(column) == "binary" ? UuidOrAddressBytes(std::string(text)) : Form();
  if (packed && IsString(column.type)) add(StringForm(*packed, column));
  if (!value.forms_.empty()) return value;
  return Status::Invalid(fmt::format("'{}' is not {}", text, ExpectedOf(column)));
}

Result<bool> TypedValue::Equals(const Field& field, const ColumnInfo& column) const {
  if (field.state != Field::State::kValue) return is_null_ && field.state == Field::State::kNull;
  if (is_null_) return false;
  TRY_ASSIGN(const std::string form, ComparableForm(field, column));
  return std::ranges::count(forms_, form) > 0;
}

}  // namespace binrelay
