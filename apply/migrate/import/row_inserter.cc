#include "apply/migrate/import/row_inserter.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/values/literals.h"
#include "apply/migrate/import/json_text_literal.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

using Kind = Datum::Kind;

// A server parses a whole statement before it runs any, which is fastest while that stays in cache.
constexpr std::size_t kStatementBytes = std::size_t{16} << 10;

bool IsNumeral(std::string_view text) {
  const auto belongs = [](char c) { return IsDigit(c) || Contains("+-.eE", {&c, 1}); };
  return std::ranges::any_of(text, IsDigit) && std::ranges::all_of(text, belongs) &&
         !Contains(text, "--") && (IsDigit(text[0]) || text[0] == '-' || text[0] == '.');
}

bool IsWrittenAsText(const TargetColumn& column) {
  const std::string& type = column.type;
  return column.is_floating() || column.is_integer() || type.starts_with("date") ||
         type.starts_with("time") || type.starts_with("inet") || type == "decimal" ||
         type == "year" || type == "uuid";
}

SqlStatement SetMode(std::string_view mode) {
  return {fmt::format("SET SESSION sql_mode = '{}'", mode)};
}

}  // namespace

Result<RowInserter> RowInserter::Make(const TargetTable& table, const TableName& into,
                                      const std::vector<Source>& sources, ValueTraits traits) {
  RowInserter inserter;
  inserter.traits_ = traits;
  std::vector<std::string> names;
  for (const Source& source : sources) {
    const std::optional<std::size_t> index = table.Find(source.column);
    if (!index) return Status::Diverged("the target lacks the column " + source.column);
    const TargetColumn& column = table.columns[*index];
    const std::string own =
        column.marked_charset.empty() ? column.charset() : column.marked_charset;
    inserter.slots_.push_back({&column, source.charset == "binary" ? own : source.charset});
    if (column.generated == TargetColumn::Generated::kNo) names.push_back(QuoteName(column.name));
  }
  inserter.is_always_lenient_ = std::ranges::any_of(table.columns, &TargetColumn::MayWarn);
  inserter.head_ = fmt::format("INSERT INTO {} ({}) VALUES ", QuoteName(into), Join(names, ","));
  return inserter;
}

Status RowInserter::Add(const std::vector<Datum>& row) {
  if (row.size() != slots_.size()) {
    return Status::Diverged(
        fmt::format("a row has {} values for {} columns", row.size(), slots_.size()));
  }
  sql_ += rows_++ == 0 ? head_ + "(" : ",(";
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (slots_[i].column->generated != TargetColumn::Generated::kNo) continue;
    const Status outcome = AppendValue(slots_[i], row[i]);
    if (!outcome.ok()) return outcome.In("column " + slots_[i].column->name);
    sql_ += ',';
  }
  if (sql_.back() == ',') sql_.pop_back();
  sql_ += ')';
  if (sql_.size() >= kStatementBytes) EndStatement();
  return Status::Ok();
}

std::vector<SqlStatement> RowInserter::Take() {
  EndStatement();
  ended_bytes_ = 0;
  return std::exchange(ended_, {});
}

void RowInserter::EndStatement() {
  if (rows_ == 0) return;
  const bool is_lenient = std::exchange(is_lenient_, false) || is_always_lenient_;
  ended_bytes_ += sql_.size();
  if (is_lenient) ended_.push_back(SetMode(kLenientMode));
  ended_.push_back({std::exchange(sql_, {}), std::exchange(rows_, 0),
                    Status::Diverged("rows were not inserted")});
  if (is_lenient) ended_.push_back(SetMode(kStrictMode));
}

Status RowInserter::AppendValue(const Slot& slot, const Datum& datum) {
  const TargetColumn& column = *slot.column;
  const std::string& bytes = datum.bytes;
  // An ENUM's invalid value is one that strict mode lets nobody write.
  if (column.type == "enum" && bytes == (datum.kind == Kind::kNumber ? "0" : "")) {
    is_lenient_ = is_lenient_ || datum.kind != Kind::kNull;
  }
  if (datum.kind == Kind::kNull) {
    sql_ += "NULL";
  } else if (column.type == "json") {
    return AppendJsonFromText(bytes, traits_, sql_);
  } else if (datum.kind == Kind::kNumber || (column.is_floating() && IsNumeral(bytes))) {
    if (!IsNumeral(bytes)) return Status::Diverged("'" + bytes + "' is not a number");
    sql_ += bytes;
    if (column.is_floating() && bytes.find_first_of("eE") == std::string::npos) sql_ += "e0";
  } else if (!column.collation.empty() || IsWrittenAsText(column)) {
    const bool is_own = datum.kind == Kind::kBytes && !column.collation.empty();
    const std::string& charset = column.collation.empty() ? "ascii"
                                 : is_own                 ? column.charset()
                                                          : slot.charset;
    return AppendText(bytes, charset, traits_, sql_);
  } else {
    AppendQuoted(bytes, sql_ += "_binary");
  }
  return Status::Ok();
}

Result<BulkWriter> BulkWriter::Open(Target& target) {
  TRY_ASSIGN(std::unique_ptr<ServerSession> session, target.OpenWriter());
  TRY(session->Execute("SET SESSION foreign_key_checks = 0"));
  return BulkWriter(target, std::move(session));
}

Status BulkWriter::Commit(std::vector<SqlStatement> statements) {
  if (statements.empty()) return Status::Ok();
  std::vector<SqlStatement> batch;
  for (std::string& sql : target_->dialect().Begin(true)) batch.push_back({std::move(sql)});
  std::ranges::move(statements, std::back_inserter(batch));
  TRY(Finish());
  session_->StartStatements(std::move(batch), true);
  return Status::Ok();
}

Status BulkWriter::Finish() {
  TRY(target_->waiter().Until([this] { return !session_->busy(); }));
  return session_->outcome();
}

}  // namespace binrelay
