#include "apply/history/json_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "apply/stream/field_text.h"
#include "base/crypto.h"
#include "protocol/rows/charset.h"
#include "protocol/rows/json.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

void AppendJsonBytes(Bytes bytes, std::string& out) {
  out += R"({"base64":")" + ToBase64(bytes) + "\"}";
}

void AppendUtf8String(Bytes text, std::string& out) {
  AppendJsonText({.kind = JsonValue::Kind::kString, .bytes = text}, out);
}

// A document goes as a string, so that its own null is not SQL's, and no reader rounds its numbers.
void AppendFieldText(const FieldText& value, std::string& out) {
  using Kind = FieldText::Kind;
  if (value.kind == Kind::kText) return AppendUtf8String(value.text, out);
  if (value.kind == Kind::kJson) return AppendJsonString(value.text, out);
  if (value.kind == Kind::kBytes) return AppendJsonBytes(value.text, out);
  if (value.kind == Kind::kJsonEdits) {
    out += R"({"json_edits":)" + value.text + "}";
  } else {
    out += value.kind == Kind::kNull ? Bytes("null") : Bytes(value.text);
  }
}

// Whether it is ASCII that needs no escape. As signed bytes, all others are below the space.
bool IsPlainAscii(Bytes text) {
  using Block [[gnu::vector_size(16)]] = signed char;
  if (text.size() < sizeof(Block)) {
    return std::ranges::none_of(
        text, [](char c) { return static_cast<signed char>(c) < ' ' || c == '"' || c == '\\'; });
  }
  Block found{};
  for (std::size_t at = 0; at < text.size(); at += sizeof(Block)) {
    Block block;
    std::memcpy(&block, text.data() + std::min(at, text.size() - sizeof block), sizeof block);
    found |= (block < ' ') | (block == '"') | (block == '\\');
  }
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(found);
  return (halves[0] | halves[1]) == 0;
}

void AppendNumber(const fmt::format_int& digits, std::string& out) {
  out.append(digits.data(), digits.size());
}

}  // namespace

void AppendJsonString(Bytes text, std::string& out) {
  if (IsPlainAscii(text)) {
    (out += '"').append(text) += '"';
  } else {
    IsValidUtf8(text) ? AppendUtf8String(text, out) : AppendJsonBytes(text, out);
  }
}

JsonRows::JsonRows(const TableMap& table) {
  for (const RowOp op : {RowOp::kInsert, RowOp::kUpdate, RowOp::kDelete}) {
    std::string& opening = openings_[static_cast<std::size_t>(op)];
    opening = fmt::format(R"({{"op":"{}","schema":)", NameOf(op));
    AppendJsonString(table.name.schema, opening);
    AppendJsonString(table.name.table, opening += R"(,"table":)");
  }
  for (const ColumnInfo& info : table.columns) {
    Column& column = columns_.emplace_back(Column{.info = &info, .shortcut = ShortcutFor(info)});
    AppendJsonString(info.name.empty() ? fmt::format("@{}", columns_.size()) : info.name,
                     column.name);
    column.member = "," + column.name + ":";
  }
}

JsonRows::Shortcut JsonRows::ShortcutFor(const ColumnInfo& column) {
  if (IsInteger(column.type))
    return column.is_unsigned.value_or(false) ? Shortcut::kUnsigned : Shortcut::kSigned;
  if (column.type == ColumnType::kDecimal) return Shortcut::kDecimal;
  if (IsTemporal(column.type)) return Shortcut::kTemporal;
  if (!IsString(column.type)) return Shortcut::kNone;
  const std::string_view charset =
      column.collation ? CharsetOfCollation(*column.collation) : "utf8mb4";
  return ExtendsAscii(charset) ? Shortcut::kAsciiText : Shortcut::kNone;
}

bool JsonRows::AppendByShortcut(const Column& column, Bytes bytes, std::string& out) {
  switch (column.shortcut) {
    case Shortcut::kNone:
      return false;
    case Shortcut::kSigned:
      AppendNumber(fmt::format_int(SignedLittleEndian(bytes)), out);
      return true;
    case Shortcut::kUnsigned:
      AppendNumber(fmt::format_int(LittleEndian(bytes)), out);
      return true;
    case Shortcut::kAsciiText:
      if (!IsPlainAscii(bytes)) return false;
      (out += '"').append(bytes);
      break;
    case Shortcut::kDecimal:
      AppendDecimal(bytes, column.info->precision, column.info->scale, out += '"');
      break;
    case Shortcut::kTemporal:
      AppendTemporal(bytes, *column.info, out += '"');
      break;
  }
  out += '"';
  return true;
}

// Each member brings its comma, and the first one's becomes the brace.
Status JsonRows::AppendImage(const RowImage& image, std::string& out) const {
  const std::size_t start = out.size();
  for (std::size_t i = 0; i < image.size(); ++i) {
    const Field& field = image[i];
    if (field.state == Field::State::kAbsent) continue;
    out += columns_[i].member;
    if (field.state == Field::State::kValue && AppendByShortcut(columns_[i], field.bytes, out))
      continue;
    TRY_ASSIGN(const FieldText value, ReadField(*columns_[i].info, field));
    AppendFieldText(value, out);
  }
  if (out.size() == start) out += ',';
  out[start] = '{';
  out += '}';
  return Status::Ok();
}

void JsonRows::AppendKey(const std::vector<std::size_t>& key, std::string& out) const {
  out += '[';
  for (const std::size_t column : key) {
    if (out.back() != '[') out += ',';
    out += columns_[column].name;
  }
  out += ']';
}

}  // namespace binrelay
