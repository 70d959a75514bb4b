#include "apply/dialect/values/json_literal.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "apply/schema/sql_text.h"
#include "base/checksum.h"
#include "base/text.h"
#include "protocol/rows/json.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

using Kind = JsonValue::Kind;

// Whether a server that parses the value's text ends up with the same value and type.
bool SurvivesText(const JsonValue& value) {
  constexpr std::size_t kExactLength = 16;  // Fifteen digits and a point.
  if (value.kind == Kind::kOpaque) return false;
  if (value.kind == Kind::kUnsigned) return LittleEndian(value.bytes) > INT64_MAX;
  if (value.kind != Kind::kDouble) return std::ranges::all_of(value.children, SurvivesText);
  std::string text;
  AppendJsonText(value, text);
  return text.size() <= kExactLength && !Contains(text, "e") && !Contains(text, "n");
}

void AppendAsText(const JsonValue& value, std::string& out) {
  std::string text;
  AppendJsonText(value, text);
  AppendQuoted(text, out);
}

// No CAST gives these types, but a column of JSON_TABLE can have them.
Result<std::string> ThroughColumn(const JsonValue& value, ValueTraits traits) {
  const std::size_t size = value.bytes.size();
  const auto code = static_cast<unsigned>(value.opaque_type);
  constexpr unsigned kTinyBlob = 249;
  constexpr auto kBlobs = std::to_array({"TINYBLOB", "MEDIUMBLOB", "LONGBLOB", "BLOB"});
  std::string type;
  std::string source = "X'" + ToHex(value.bytes) + "'";
  if (code - kTinyBlob < kBlobs.size()) {
    type = kBlobs[code - kTinyBlob];
  } else if (value.opaque_type == ColumnType::kString) {
    type = fmt::format("BINARY({})", size);
  } else if (value.opaque_type == ColumnType::kBit && size <= 8) {
    type = fmt::format("BIT({})", size * 8);
    source = std::to_string(BigEndian(value.bytes));
  } else if (const auto text = OpaqueText(value)) {
    type = "TIMESTAMP(6)";
    source = Quoted(*text);
  }
  if (type.empty() || !traits.has_json_table) {
    return Status::Diverged(
        fmt::format("a JSON document holds a value of the MySQL type number {}, such as a BLOB or "
                    "BIT, which cannot be written into a document on this target",
                    code));
  }
  return fmt::format(
      "(SELECT CAST(v AS JSON) FROM JSON_TABLE(JSON_ARRAY({}), '$[0]' COLUMNS (v {} PATH '$')) t)",
      source, type);
}

bool FitsDouble(std::string_view decimal) {
  constexpr std::ptrdiff_t kExactDigits = 15;
  const std::size_t first = decimal.find_first_of("123456789");
  if (first == std::string_view::npos) return true;
  const std::size_t last = decimal.find_last_of("123456789");
  return std::ranges::count_if(decimal.substr(first, last - first + 1), IsDigit) <= kExactDigits;
}

Result<std::string> OpaqueExpression(const JsonValue& value, ValueTraits traits) {
  using enum ColumnType;
  const ColumnType type = value.opaque_type;
  if (type == kBit && traits.hex_is_bit_in_json) return "X'" + ToHex(value.bytes) + "'";
  if (type == kVarchar && traits.has_json_bytes) return "_binary X'" + ToHex(value.bytes) + "'";
  const std::optional<std::string> text = OpaqueText(value);
  // Where there is no JSON_TABLE, a DATETIME prints and compares like the TIMESTAMP.
  if (!text || (type == kOldTimestamp && traits.has_json_table))
    return ThroughColumn(value, traits);
  if (type == kDecimal && !traits.has_json_decimals && !FitsDouble(*text)) {
    return Status::Diverged("a JSON document holds the DECIMAL " + *text +
                            ", which the target would round to a double");
  }
  if (type == kDecimal) return Contains(*text, ".") ? *text : "CAST(" + *text + " AS DECIMAL(65))";
  return fmt::format("CAST('{}' AS {})", *text,
                     type == kDate      ? "DATE"
                     : type == kOldTime ? "TIME(6)"
                                        : "DATETIME(6)");
}

Status AppendExpression(const JsonValue& value, ValueTraits traits, std::string& out);

Status AppendContainer(const JsonValue& value, ValueTraits traits, std::string& out) {
  out += value.kind == Kind::kObject ? "JSON_OBJECT(" : "JSON_ARRAY(";
  for (const JsonValue& child : value.children) {
    if (&child != &value.children.front()) out += ',';
    if (value.kind == Kind::kObject) out += Quoted(child.key) + ',';
    TRY(AppendExpression(child, traits, out));
  }
  out += ')';
  return Status::Ok();
}

// An SQL value that becomes `value` when it is put into a document.
Status AppendExpression(const JsonValue& value, ValueTraits traits, std::string& out) {
  if (!traits.has_json_type) {
    AppendAsText(value, out += "JSON_EXTRACT(");
    out += ",'$')";
  } else if (SurvivesText(value)) {
    AppendAsText(value, out += "CAST(");
    out += " AS JSON)";
  } else if (value.kind == Kind::kDouble) {
    return AppendDoubleLiteral(FloatingValue(value.bytes), out);
  } else if (value.kind == Kind::kUnsigned) {
    out += fmt::format("CAST({} AS UNSIGNED)", LittleEndian(value.bytes));
  } else if (value.kind == Kind::kOpaque) {
    TRY_ASSIGN(const std::string expression, OpaqueExpression(value, traits));
    out += expression;
  } else {
    return AppendContainer(value, traits, out);
  }
  return Status::Ok();
}

std::string_view FunctionFor(const JsonEdit& edit) {
  if (edit.op == JsonEdit::Op::kReplace) return "JSON_REPLACE(";
  if (edit.op == JsonEdit::Op::kRemove) return "JSON_REMOVE(";
  return edit.path.ends_with(']') ? "JSON_ARRAY_INSERT(" : "JSON_INSERT(";
}

bool IsJsonNumber(const JsonValue& value) {
  return value.kind == Kind::kSigned || value.kind == Kind::kUnsigned ||
         value.kind == Kind::kDouble ||
         (value.kind == Kind::kOpaque && value.opaque_type == ColumnType::kDecimal);
}

// TiDB takes a double for any integer that is very near.
double BlurredNumber(const JsonValue& value) {
  constexpr double kVeryNear = 1e-6;
  std::string text;
  if (value.kind == Kind::kOpaque) {
    text = OpaqueText(value).value_or("");
  } else {
    AppendJsonText(value, text);
  }
  const double number = std::strtod(text.c_str(), nullptr);
  const double whole = std::round(number);
  return std::abs(number - whole) < kVeryNear ? whole + 0.0
                                              : number;  // The sum drops a zero's sign.
}

std::uint64_t BlurredDigest(const JsonValue& value) {
  if (IsJsonNumber(value)) return Xxh3(fmt::format("{}", BlurredNumber(value)));
  if (value.kind == Kind::kOpaque) return 0;
  if (value.kind != Kind::kObject && value.kind != Kind::kArray) return Xxh3(value.bytes) + 1;
  std::uint64_t digest = value.kind == Kind::kObject ? 1 : 2;
  for (const JsonValue& child : value.children) {
    digest = std::rotl(digest, 23) * 0x9e3779b97f4a7c15 ^ (Xxh3(child.key) + BlurredDigest(child));
  }
  return digest;
}

// Whether a value of another type can print the same.
bool PrintsLikeAnotherType(const JsonValue& value) {
  if (IsJsonNumber(value)) return BlurredNumber(value) == std::round(BlurredNumber(value));
  if (value.kind != Kind::kString) return value.kind == Kind::kOpaque;
  const Bytes text = value.bytes;
  return text.starts_with("base64:") ||
         (text.size() >= 8 && text.find_first_not_of("0123456789-:. ") == Bytes::npos);
}

struct JsonTypeLists {
  std::string_view column;
  ValueTraits traits;
  std::string found;
  std::string wanted;

  Status Add(const JsonValue& value, const std::string& path) {
    for (std::size_t i = 0; i < value.children.size(); ++i) {
      const JsonValue& child = value.children[i];
      std::string step = value.kind == Kind::kArray ? fmt::format("[{}]", i) : ".";
      if (value.kind == Kind::kObject)
        AppendJsonText({.kind = Kind::kString, .bytes = child.key}, step);
      TRY(Add(child, path + step));
    }
    if (!PrintsLikeAnotherType(value)) return Status::Ok();
    found += fmt::format(",JSON_TYPE(JSON_EXTRACT({},{}))", column, Quoted(path));
    TRY(AppendExpression(value, traits, wanted += ",JSON_TYPE(JSON_EXTRACT(JSON_ARRAY("));
    wanted += "),'$[0]'))";
    return Status::Ok();
  }
};

}  // namespace

Result<std::uint64_t> DigestIgnoringJsonTypes(Bytes stored) {
  TRY_ASSIGN(const JsonValue value, ParseJson(stored));
  return BlurredDigest(value);
}

Result<std::string> SameJsonTypes(std::string_view column, Bytes stored, ValueTraits traits) {
  TRY_ASSIGN(const JsonValue value, ParseJson(stored));
  JsonTypeLists lists{column, traits};
  TRY(lists.Add(value, "$"));
  if (lists.found.empty()) return std::string();
  return fmt::format("CONCAT_WS(','{}) = CONCAT_WS(','{})", lists.found, lists.wanted);
}

Status AppendJsonDocument(Bytes stored, ValueTraits traits, std::string& out) {
  TRY_ASSIGN(const JsonValue value, ParseJson(stored));
  if (!traits.has_json_type || SurvivesText(value)) {
    AppendAsText(value, out);
    return Status::Ok();
  }
  TRY(AppendExpression(value, traits, out += "CAST("));
  out += " AS JSON)";
  return Status::Ok();
}

// One call takes a whole run of like edits, which keeps the nesting shallow.
Status AppendJsonEdits(std::string_view quoted_name, Bytes stored, ValueTraits traits,
                       std::string& out) {
  TRY_ASSIGN(const std::vector<JsonEdit> edits, ParseJsonEdits(stored));
  const auto ends_run = [&edits](std::size_t i) {
    return i + 1 == edits.size() || FunctionFor(edits[i]) != FunctionFor(edits[i + 1]);
  };
  for (std::size_t i = edits.size(); i-- > 0;) {
    if (ends_run(i)) out += FunctionFor(edits[i]);
  }
  out += quoted_name;
  for (std::size_t i = 0; i < edits.size(); ++i) {
    AppendQuoted(edits[i].path, out += ',');
    if (edits[i].op != JsonEdit::Op::kRemove)
      TRY(AppendExpression(edits[i].value, traits, out += ','));
    if (ends_run(i)) out += ')';
  }
  return Status::Ok();
}

Status AppendDoubleLiteral(double value, std::string& out) {
  if (!std::isfinite(value))
    return Status::Diverged("the value is infinity or NaN, which cannot be written in SQL");
  const std::string text = fmt::format("{}", value);
  out += text;
  if (!Contains(text, "e")) out += "e0";
  return Status::Ok();
}

}  // namespace binrelay
