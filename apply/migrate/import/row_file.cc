#include "apply/migrate/import/row_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "apply/migrate/import/reasons.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// Galera commits in the middle of a long file, and TiDB outside the transaction. A file that is
// logged as a statement could not be applied further.
bool TakesFiles(const Target& target) {
  const ServerFacts& facts = target.facts();
  return facts.Get("local_infile") == "ON" && !target.dialect().ddl_traits().is_tidb &&
         facts.Get("wsrep_on") != "ON" &&
         (facts.Get("log_bin") != "ON" || facts.Get("binlog_format") == "ROW");
}

// In the other modes a file holds the table's AUTO-INC lock, for which all other workers wait.
bool LetsWorkersShare(const Target& target, const TargetTable& table) {
  return target.facts().Get("innodb_autoinc_lock_mode") == "2" ||
         std::ranges::none_of(table.columns, &TargetColumn::counts_up);
}

// With an optional minus sign, and otherwise only digits and `others`.
bool IsNumberWith(Bytes text, std::string_view others) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && IsDigit(text.front()) && std::ranges::all_of(text, [others](char c) {
    return IsDigit(c) || others.find(c) != std::string_view::npos;
  });
}

void AppendEscaped(Bytes text, std::string& out) {
  constexpr Bytes kSpecial = "\\\t\n";
  if (std::ranges::none_of(kSpecial, [text](char c) { return text.find(c) != Bytes::npos; })) {
    out += text;
    return;
  }
  for (const char c : text) {
    if (kSpecial.find(c) != Bytes::npos) out += '\\';
    out += c == '\t' ? 't' : c == '\n' ? 'n' : c;
  }
}

}  // namespace

std::optional<RowFile> RowFile::Make(const Target& target, const TargetTable& table,
                                     const TableName& into, const std::vector<Column>& columns) {
  if (!TakesFiles(target) || !LetsWorkersShare(target, table) || table.is_sequence ||
      columns.size() != table.columns.size())
    return std::nullopt;
  RowFile file;
  std::vector<std::string> names;
  for (const Column& column : columns) {
    const std::optional<Field> field = FieldFor(column);
    if (!field) return std::nullopt;
    file.fields_.push_back(*field);
    names.push_back(QuoteName(column.target->name));
  }
  file.sql_ = fmt::format("LOAD DATA LOCAL INFILE 'rows' INTO TABLE {} CHARACTER SET utf8mb4 ({})",
                          QuoteName(into), Join(names, ","));
  return file;
}

// An ENUM, a SET, a BIT or a YEAR reads a number and its digits differently, and a file has only
// digits.
std::optional<RowFile::Field> RowFile::FieldFor(const Column& column) {
  const TargetColumn& target = *column.target;
  const auto field = [&](Form form) {
    return Field{form, target.nullable,
                 IsUtf8Charset(column.charset) && IsUtf8Charset(target.charset())};
  };
  if (target.MayWarn() || !target.marked_charset.empty()) return std::nullopt;
  if (target.is_integer()) return field(Form::kInteger);
  if (target.type == "decimal") return field(Form::kDecimal);
  if (target.is_floating()) return field(Form::kFloating);
  if (schema::IsAmong(target.type, "DATE DATETIME TIME TIMESTAMP")) return field(Form::kTemporal);
  if (target.type.ends_with("binary") || target.type.ends_with("blob")) return field(Form::kBytes);
  const bool is_text = target.type.ends_with("char") || target.type.ends_with("text");
  if (!is_text || !ExtendsAscii(column.charset) || !ExtendsAscii(target.charset()))
    return std::nullopt;
  return field(Form::kText);
}

// A server reads the whole file as UTF-8, and would put the time in place of a TIMESTAMP's NULL.
bool RowFile::Fits(const Datum& datum, Field field) {
  const Bytes bytes = datum.bytes;
  if (datum.kind == Datum::Kind::kNull) return field.nullable;
  const bool is_number = datum.kind == Datum::Kind::kNumber;
  const bool is_written = is_number || datum.kind == Datum::Kind::kText;
  switch (field.form) {
    case Form::kInteger:
      return is_written && IsNumberWith(bytes, "");
    case Form::kDecimal:
      return is_written && IsNumberWith(bytes, ".") && bytes.find('.') == bytes.rfind('.');
    case Form::kFloating:
      return is_written && IsNumberWith(bytes, ".eE+-");
    case Form::kTemporal:
      return !is_number && IsNumberWith(bytes, "-:. ");
    case Form::kText:
      return !is_number && (field.is_utf8 ? IsValidUtf8(bytes) : IsAscii(bytes));
    case Form::kBytes:
      return !is_number && IsValidUtf8(bytes);
  }
  return false;
}

bool RowFile::Add(const std::vector<Datum>& row) {
  if (!std::ranges::equal(row, fields_, Fits)) return false;
  for (const Datum& datum : row) {
    datum.kind == Datum::Kind::kNull ? void(text_ += "\\N") : AppendEscaped(datum.bytes, text_);
    text_ += '\t';
  }
  text_.back() = '\n';
  ++rows_;
  return true;
}

SqlStatement RowFile::Take() {
  return {.sql = sql_,
          .expected_rows = std::exchange(rows_, 0),
          .if_unexpected = {kRowFileRefused,
                            "LOAD DATA did not run cleanly on the target, so the rows are "
                            "sent as INSERTs from now on"},
          .file = std::exchange(text_, {})};
}

}  // namespace binrelay
