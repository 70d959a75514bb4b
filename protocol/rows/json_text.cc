#include <fmt/core.h>

#include "base/crypto.h"
#include "protocol/rows/json.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

using Kind = JsonValue::Kind;

bool NeedsEscape(char c) { return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\'; }

// Whether any of eight bytes does. Subtracting sets the top bit of a byte that was smaller.
bool AnyNeedsEscape(std::uint64_t bytes) {
  constexpr std::uint64_t kEach = 0x0101'0101'0101'0101;
  const auto is_below = [](std::uint64_t word, std::uint64_t limit) {
    return (word - kEach * limit) & ~word;
  };
  return ((is_below(bytes, ' ') | is_below(bytes ^ kEach * '"', 1) |
           is_below(bytes ^ kEach * '\\', 1)) &
          kEach * 0x80) != 0;
}

std::size_t BytesBeforeEscape(Bytes text) {
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  std::size_t count = 0;
  while (text.size() - count >= kWord && !AnyNeedsEscape(Load<std::uint64_t>(&text[count])))
    count += kWord;
  while (count < text.size() && !NeedsEscape(text[count])) ++count;
  return count;
}

void AppendString(Bytes text, std::string& out) {
  out += '"';
  while (true) {
    const std::size_t plain = BytesBeforeEscape(text);
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    if (const char c = text[plain]; c == '"' || c == '\\') {
      (out += '\\') += c;
    } else {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    }
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

void AppendContainer(const JsonValue& value, std::string& out) {
  const bool is_object = value.kind == Kind::kObject;
  out += is_object ? '{' : '[';
  for (const JsonValue& child : value.children) {
    if (&child != &value.children.front()) out += ',';
    if (is_object) {
      AppendString(child.key, out);
      out += ':';
    }
    AppendJsonText(child, out);
  }
  out += is_object ? '}' : ']';
}

// Without a point or an exponent it would be read back as an integer.
void AppendDouble(double number, std::string& out) {
  const std::string text = fmt::format("{}", number);
  out += text;
  if (text.find_first_of(".e") == std::string::npos) out += ".0";
}

void AppendOpaque(const JsonValue& value, std::string& out) {
  const std::optional<std::string> text = OpaqueText(value);
  if (text && value.opaque_type == ColumnType::kDecimal) {
    out += *text;
  } else if (text) {
    AppendString(*text, out);
  } else {
    out += fmt::format("\"base64:type{}:{}\"", static_cast<int>(value.opaque_type),
                       ToBase64(value.bytes));
  }
}

}  // namespace

void AppendJsonText(const JsonValue& value, std::string& out) {
  switch (value.kind) {
    case Kind::kObject:
    case Kind::kArray:
      return AppendContainer(value, out);
    case Kind::kString:
      return AppendString(value.bytes, out);
    case Kind::kDouble:
      return AppendDouble(FloatingValue(value.bytes), out);
    case Kind::kOpaque:
      return AppendOpaque(value, out);
    case Kind::kSigned:
      out += std::to_string(SignedLittleEndian(value.bytes));
      break;
    case Kind::kUnsigned:
      out += std::to_string(LittleEndian(value.bytes));
      break;
    case Kind::kLiteral:
      out += value.bytes;
  }
}

// Inside a document, times still have the type numbers of before MySQL 5.6.
std::optional<std::string> OpaqueText(const JsonValue& value) {
  using enum ColumnType;
  if (value.kind != Kind::kOpaque) return std::nullopt;
  const ColumnType type = value.opaque_type;
  ByteReader in(value.bytes);
  std::string text;
  if (type == kDecimal) {
    const unsigned precision = in.U8();
    const unsigned scale = in.U8();
    if (DecimalBytes(precision, scale) != in.remaining()) return std::nullopt;
    AppendDecimal(in.Rest(), precision, scale, text);
    return text;
  }
  const auto packed = static_cast<std::int64_t>(in.U64());
  if (type == kDate) AppendPackedDate(packed, text);
  if (type == kOldTime) AppendPackedTime(packed, text);
  if (type == kOldDatetime || type == kOldTimestamp) AppendPackedDatetime(packed, text);
  return in.finished() && !text.empty() ? std::optional(text) : std::nullopt;
}

}  // namespace binrelay
