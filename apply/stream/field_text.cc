#include "apply/stream/field_text.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "base/text.h"
#include "protocol/rows/charset.h"
#include "protocol/rows/json.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

using Kind = FieldText::Kind;
using enum ColumnType;

FieldText ReadString(const ColumnInfo& column, Bytes bytes) {
  const std::string_view charset =
      column.collation ? CharsetOfCollation(*column.collation) : "utf8mb4";
  if (charset != "binary") {
    if (Result<std::string> text = ToUtf8(bytes, charset); text.ok())
      return {Kind::kText, *std::move(text)};
  }
  FieldText value{Kind::kBytes, std::string(bytes)};
  // The server drops the zeros that pad a BINARY value.
  if (column.type == kString && charset == "binary" && bytes.size() < column.size)
    value.text.resize(column.size);
  return value;
}

FieldText ReadMembers(const ColumnInfo& column, std::uint64_t number) {
  if (column.members.empty()) return {Kind::kNumber, std::to_string(number)};
  std::vector<std::string> members;
  for (std::size_t i = 0; i < column.members.size(); ++i) {
    const bool is_chosen =
        column.type == kEnum ? number == i + 1 : i < 64 && (number >> i & 1) != 0;
    if (is_chosen) members.push_back(ReadString(column, column.members[i]).text);
  }
  std::string text = Join(members, ",");
  return {IsValidUtf8(text) ? Kind::kText : Kind::kBytes, std::move(text)};
}

FieldText ReadFloating(Bytes bytes) {
  const double number = FloatingValue(bytes);
  return {std::isfinite(number) ? Kind::kNumber : Kind::kText,
          bytes.size() == sizeof(float) ? fmt::format("{}", static_cast<float>(number))
                                        : fmt::format("{}", number)};
}

Result<FieldText> ReadEdits(Bytes bytes) {
  constexpr std::array kOps = {"replace", "insert", "remove"};
  TRY_ASSIGN(const std::vector<JsonEdit> edits, ParseJsonEdits(bytes));
  std::vector<std::string> objects;
  for (const JsonEdit& edit : edits) {
    std::string& object = objects.emplace_back(
        fmt::format(R"({{"op":"{}","path":)", kOps[static_cast<std::size_t>(edit.op)]));
    AppendJsonText({.kind = JsonValue::Kind::kString, .bytes = edit.path}, object);
    if (edit.op != JsonEdit::Op::kRemove) AppendJsonText(edit.value, object += R"(,"value":)");
    object += '}';
  }
  return FieldText{Kind::kJsonEdits, "[" + Join(objects, ",") + "]"};
}

}  // namespace

Result<FieldText> ReadField(const ColumnInfo& column, const Field& field) {
  const ColumnType type = column.type;
  const Bytes bytes = field.bytes;
  if (field.state == Field::State::kJsonEdits) return ReadEdits(bytes);
  if (field.state != Field::State::kValue) return FieldText();
  if (IsString(type)) return ReadString(column, bytes);
  if (type == kEnum || type == kSet) return ReadMembers(column, LittleEndian(bytes));
  if (type == kFloat || type == kDouble) return ReadFloating(bytes);

  FieldText value{Kind::kText};
  if (IsInteger(type)) {
    value = {Kind::kNumber, column.is_unsigned.value_or(false)
                                ? std::to_string(LittleEndian(bytes))
                                : std::to_string(SignedLittleEndian(bytes))};
  } else if (type == kBit || type == kYear) {
    value = {Kind::kNumber, std::to_string(type == kBit ? BigEndian(bytes) : YearValue(bytes))};
  } else if (type == kDecimal) {
    AppendDecimal(bytes, column.precision, column.scale, value.text);
  } else if (IsTemporal(type)) {
    AppendTemporal(bytes, column, value.text);
  } else if (type == kJson) {
    TRY_ASSIGN(const JsonValue document, ParseJson(bytes));
    value.kind = Kind::kJson;
    AppendJsonText(document, value.text);
  } else {
    value = {Kind::kBytes, std::string(bytes)};
  }
  return value;
}

}  // namespace binrelay
