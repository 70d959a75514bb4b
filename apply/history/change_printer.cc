#include "apply/history/change_printer.h"

#include <fmt/core.h>

#include <array>
#include <cstdio>

#include "apply/stream/field_text.h"
#include "apply/stream/rows_as_statement.h"
#include "base/crypto.h"
#include "base/text.h"
#include "protocol/rows/charset.h"
#include "protocol/rows/json.h"

namespace binrelay {
namespace {

void AppendBytes(Bytes bytes, std::string& out) {
  out += R"({"base64":")" + ToBase64(bytes) + "\"}";
}

void AppendString(Bytes text, std::string& out) {
  if (!IsValidUtf8(text)) return AppendBytes(text, out);
  AppendJsonText({.kind = JsonValue::Kind::kString, .bytes = text}, out);
}

// A document goes as a string, so that its own null is not SQL's, and no reader rounds its numbers.
void AppendValue(const FieldText& value, std::string& out) {
  using Kind = FieldText::Kind;
  if (value.kind == Kind::kText || value.kind == Kind::kJson) return AppendString(value.text, out);
  if (value.kind == Kind::kBytes) return AppendBytes(value.text, out);
  if (value.kind == Kind::kJsonEdits) {
    out += R"({"json_edits":)" + value.text + "}";
  } else {
    out += value.kind == Kind::kNull ? "null" : value.text;
  }
}

Status CheckOutput() {
  return std::ferror(stdout) == 0 ? Status::Ok() : Status::Io("cannot write to standard output");
}

}  // namespace

Status ChangePrinter::OnRow(const RowChange& change) {
  AppendMember("op", NameOf(change.op));
  AppendMember("schema", change.table->name.schema);
  AppendMember("table", change.table->name.table);
  if (change.op != RowOp::kInsert) TRY(AppendImage("before", change.before, *change.table));
  if (change.op != RowOp::kDelete) TRY(AppendImage("after", change.after, *change.table));
  return EndLine();
}

// Statements about accounts hold password hashes, and change no data.
Status ChangePrinter::OnDdl(const Statement& statement) {
  if (statement.kind == StatementKind::kAccount) return Status::Ok();
  const Result<std::string> sql = ToUtf8(statement.event.sql, statement.charset());
  AppendMember("op", "ddl");
  AppendMember("schema", statement.event.database);
  AppendMember("sql", sql.ok() ? *sql : statement.event.sql);
  return EndLine();
}

// Neither kind holds a user's data, and no setting of the server makes rows of them.
Status ChangePrinter::OnRowsAsStatement(const Statement& statement) {
  if (IsOnSystemTables(statement)) return Status::Ok();
  if (!IsOfTableChecksum(statement)) return ChangeHandler::OnRowsAsStatement(statement);
  if (!std::exchange(has_warned_of_checksums_, true)) {
    log_.Warning(
        fmt::format("excluding the changes of {}, since pt-table-checksum logs them as statements",
                    statement.objects.front().name.ToString()));
  }
  return Status::Ok();
}

Status ChangePrinter::OnSynced(const Position& position, const GtidSet& gtids, bool force) {
  AppendMember("op", "synced");
  AppendMember("file", position.file);
  line_ += fmt::format(R"(,"position":{})", position.offset.value);
  AppendMember("gtid_set", gtids.ToString());
  line_ += fmt::format(R"(,"force":{})", force);
  return EndLine();
}

Status ChangePrinter::OnCaughtUp() {
  std::fflush(stdout);
  return CheckOutput();
}

Status ChangePrinter::AppendImage(std::string_view name, const RowImage& image,
                                  const TableMap& table) {
  line_ += fmt::format(R"(,"{}":{{)", name);
  for (std::size_t i = 0; i < image.size(); ++i) {
    if (image[i].state == Field::State::kAbsent) continue;
    const ColumnInfo& column = table.columns[i];
    if (line_.back() != '{') line_ += ',';
    AppendString(column.name.empty() ? fmt::format("@{}", i + 1) : column.name, line_);
    TRY_ASSIGN(const FieldText value, ReadField(column, image[i]));
    AppendValue(value, line_ += ':');
  }
  line_ += '}';
  return Status::Ok();
}

void ChangePrinter::AppendMember(std::string_view name, Bytes text) {
  line_ += fmt::format(R"({}"{}":)", line_.empty() ? '{' : ',', name);
  AppendString(text, line_);
}

Status ChangePrinter::EndLine() {
  line_ += "}\n";
  std::fwrite(line_.data(), 1, line_.size(), stdout);
  line_.clear();
  return CheckOutput();
}

}  // namespace binrelay
