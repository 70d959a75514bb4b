#include "apply/migrate/import/row_inserter.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/values/literals.h"
#include "apply/migrate/import/json_text_literal.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "base/wording.h"

namespace binrelay {
namespace {

using Kind = Datum::Kind;

// A server parses a whole statement before it runs any, which is fastest while that stays in cache.
constexpr std::size_t kStatementBytes = std::size_t{16} << 10;
// The check of generated columns tries each row against each other's key.
constexpr std::size_t kCheckedRows = 100;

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

// TiDB keeps most character sets as UTF-8.
std::string CharsetOnSource(const TargetColumn& column) {
  return column.marked_charset.empty() ? column.charset() : column.marked_charset;
}

SqlStatement SetMode(std::string_view mode) {
  return {fmt::format("SET SESSION sql_mode = '{}'", mode)};
}

}  // namespace

Result<RowInserter> RowInserter::Make(const TargetTable& table, const TableName& into,
                                      const std::vector<Source>& sources, ValueTraits traits) {
  RowInserter inserter;
  inserter.table_ = &table;
  inserter.into_ = into;
  inserter.traits_ = traits;
  std::vector<std::string> names;
  for (const Source& source : sources) {
    const std::optional<std::size_t> index = table.Find(source.column);
    if (!index) return Status(kColumnMissing, "the target lacks the column " + source.column);
    const TargetColumn& column = table.columns[*index];
    inserter.slots_.push_back(
        {&column, source.charset == "binary" ? CharsetOnSource(column) : source.charset, *index});
    if (column.generated == TargetColumn::Generated::kNo) names.push_back(QuoteName(column.name));
  }
  inserter.is_always_lenient_ = std::ranges::any_of(table.columns, &TargetColumn::MayWarn);
  inserter.head_ = fmt::format("INSERT INTO {} ({}) VALUES ", QuoteName(into), Join(names, ","));
  return inserter;
}

void RowInserter::HeedGeneratedColumns(Target& target, std::string zone) {
  if (generated_.emplace(*table_, target.source_zone(), into_).empty()) generated_.reset();
  target_ = &target;
  zone_ = std::move(zone);
}

void RowInserter::PreferFile(const Target& target) {
  std::vector<RowFile::Column> columns;
  columns.reserve(slots_.size());
  for (const Slot& slot : slots_) columns.push_back({slot.column, slot.charset});
  if (!generated_) file_ = RowFile::Make(target, *table_, into_, columns);
}

Status RowInserter::Add(const std::vector<Datum>& row) {
  if (row.size() != slots_.size()) {
    return Status::Diverged(fmt::format("a row has {} for {}", Counted(row.size(), "value"),
                                        Counted(slots_.size(), "column")));
  }
  if (generated_) return AddPending(row);
  if (file_ && rows_ == 0 && ended_.empty() && file_->Add(row)) return Status::Ok();
  sql_ += rows_++ == 0 ? head_ + "(" : ",(";
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (slots_[i].column->generated != TargetColumn::Generated::kNo) continue;
    const Status outcome = AppendValue(slots_[i], row[i], sql_);
    if (!outcome.ok()) return outcome.In("column " + slots_[i].column->name);
    sql_ += ',';
  }
  if (sql_.back() == ',') sql_.pop_back();
  sql_ += ')';
  if (sql_.size() >= kStatementBytes) EndStatement();
  return Status::Ok();
}

Status RowInserter::AddPending(const std::vector<Datum>& row) {
  GeneratedColumns::Change change{.after = RowLiterals(table_->columns.size())};
  std::vector<std::string> values;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const TargetColumn& column = *slots_[i].column;
    if (column.generated == TargetColumn::Generated::kVirtual) continue;
    std::string literal;
    TRY(AppendValue(slots_[i], row[i], literal).In("column " + column.name));
    if (depends_on_zone() && column.type == "timestamp") literal = InSessionZone(literal, zone_);
    pending_bytes_ += literal.size() + 1;
    if (generated_->Reads(slots_[i].index)) change.after[slots_[i].index] = literal;
    if (column.generated == TargetColumn::Generated::kNo) values.push_back(std::move(literal));
  }
  TRY(generated_->CheckCanCompute(change));
  pending_.push_back({"(" + Join(values, ",") + ")", std::move(change.after)});
  if (pending_bytes_ < kStatementBytes && pending_.size() < kCheckedRows) return Status::Ok();
  TRY_ASSIGN(const std::string fits, AskWhichFitUsualZone());
  EndPending(fits);
  return Status::Ok();
}

// A digit for each pending row.
Result<std::string> RowInserter::AskWhichFitUsualZone() {
  if (!depends_on_zone()) return std::string();
  std::vector<std::string> tests;
  tests.reserve(pending_.size());
  for (const PendingRow& row : pending_) {
    tests.push_back(fmt::format("IF({},1,0)", generated_->FitsUsualZone(row.literals)));
  }
  TRY_ASSIGN(const ResultSet reply,
             target_->control().Query(fmt::format("SELECT CONCAT({}) AS fits", Join(tests, ","))));
  return reply.Text(0, "fits");
}

// Rows that are not known to fit go one by one.
void RowInserter::EndPending(std::string_view fits_usual_zone) {
  const auto fits = [&](std::size_t i) {
    return !depends_on_zone() || (i < fits_usual_zone.size() && fits_usual_zone[i] == '1');
  };
  std::vector<std::string> matches;
  for (std::size_t i = 0; i < pending_.size(); ++i) {
    if (!fits(i)) continue;
    sql_.append(rows_++ == 0 ? head_ : ",").append(pending_[i].values);
    std::string match = generated_->MatchOf(pending_[i].literals);
    if (!match.empty()) matches.push_back(std::move(match));
  }
  GeneratedColumns::Bracket bracket = generated_->InUsualZone();
  if (!matches.empty()) bracket.after.insert(bracket.after.begin(), generated_->Verify(matches));
  const bool is_lenient = is_lenient_;
  EndStatement(std::move(bracket));

  for (std::size_t i = 0; i < pending_.size(); ++i) {
    if (fits(i)) continue;
    sql_ = head_ + pending_[i].values;
    rows_ = 1;
    is_lenient_ = is_lenient;
    EndStatement(generated_->InZoneThatFits({.after = std::move(pending_[i].literals)}));
  }
  pending_.clear();
  pending_bytes_ = 0;
}

std::vector<SqlStatement> RowInserter::Take() {
  if (!pending_.empty()) EndPending("");
  EndStatement();
  if (file_ && file_->size() > 0) {
    // Some values that an INSERT refuses get only a note in a file.
    ended_.insert(ended_.begin(), file_->Take());
    ended_.insert(ended_.begin(), SqlStatement{"SET SESSION sql_notes = 1"});
  }
  ended_bytes_ = 0;
  return std::exchange(ended_, {});
}

void RowInserter::EndStatement(GeneratedColumns::Bracket bracket) {
  if (rows_ == 0) return;
  const bool is_lenient = std::exchange(is_lenient_, false) || is_always_lenient_;
  const auto add = [this](SqlStatement statement) {
    ended_bytes_ += statement.sql.size();
    ended_.push_back(std::move(statement));
  };
  if (is_lenient) add(SetMode(kLenientMode));
  for (SqlStatement& statement : bracket.before) add(std::move(statement));
  add({std::exchange(sql_, {}), std::exchange(rows_, 0),
       Status::Diverged("the target did not insert all rows of a batch")});
  for (SqlStatement& statement : bracket.after) add(std::move(statement));
  if (is_lenient) add(SetMode(kStrictMode));
}

Status RowInserter::AppendValue(const Slot& slot, const Datum& datum, std::string& out) {
  const TargetColumn& column = *slot.column;
  const std::string& bytes = datum.bytes;
  // An ENUM's invalid value is one that strict mode lets nobody write.
  if (column.type == "enum" && bytes == (datum.kind == Kind::kNumber ? "0" : "")) {
    is_lenient_ = is_lenient_ || datum.kind != Kind::kNull;
  }
  if (datum.kind == Kind::kNull) {
    out += "NULL";
  } else if (column.type == "json") {
    return AppendJsonFromText(bytes, traits_, out);
  } else if (datum.kind == Kind::kNumber || (column.is_floating() && IsNumeral(bytes))) {
    if (!IsNumeral(bytes)) return Status::Diverged("'" + Abbreviate(bytes) + "' is not a number");
    out += bytes;
    if (column.is_floating() && bytes.find_first_of("eE") == std::string::npos) out += "e0";
  } else if (!column.collation.empty() || IsWrittenAsText(column)) {
    const bool is_own = datum.kind == Kind::kBytes && !column.collation.empty();
    const std::string& charset = column.collation.empty() ? "ascii"
                                 : is_own                 ? CharsetOnSource(column)
                                                          : slot.charset;
    return AppendText(bytes, charset, traits_, out);
  } else {
    AppendQuoted(bytes, out += "_binary");
  }
  return Status::Ok();
}

Result<BulkWriter> BulkWriter::Open(Target& target, const OriginMarker& origin) {
  TRY_ASSIGN(std::unique_ptr<ServerSession> session, target.OpenWriter());
  TRY(session->Execute("SET SESSION foreign_key_checks = 0"));
  return BulkWriter(target, origin, std::move(session));
}

Status BulkWriter::Commit(std::vector<SqlStatement> statements) {
  if (statements.empty()) return Status::Ok();
  std::vector<SqlStatement> batch;
  for (std::string& sql : target_->dialect().Begin(true)) batch.push_back({std::move(sql)});
  origin_->MarkRows(batch);
  std::ranges::move(statements, std::back_inserter(batch));
  TRY(Finish());
  session_->StartStatements(std::move(batch), true);
  // Or the target would be idle while the next batch is made.
  return target_->waiter().Until([this] { return !session_->has_file_to_send(); });
}

Status BulkWriter::Finish() {
  TRY(target_->waiter().Until([this] { return !session_->busy(); }));
  const Status& outcome = session_->outcome();
  const SqlStatement& failed = session_->failed_statement();
  if (outcome.ok() || failed.file.empty() || target_->Classify(outcome) == ErrorClass::kRetryable)
    return outcome;
  return failed.if_unexpected.Then("It says: " + outcome.ToString());
}

}  // namespace binrelay
