#include "apply/migrate/copy/copy_ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "apply/migrate/import/reasons.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kCopiesTable = "`binrelay`.`copies`";
constexpr std::string_view kCopiesColumns = R"(
  name VARCHAR(64) NOT NULL,
  table_schema VARBINARY(256) NOT NULL,
  table_name VARBINARY(256) NOT NULL,
  generation BIGINT UNSIGNED NOT NULL,
  part BIGINT UNSIGNED NOT NULL,
  round BIGINT UNSIGNED NOT NULL,
  rows_done BIGINT NOT NULL,
  state LONGBLOB NOT NULL,
  PRIMARY KEY (name, table_schema, table_name, part))";
// Leaves out the rows of a checkpoint that was removed.
constexpr std::string_view kHasOwnCheckpoint =
    "EXISTS (SELECT 1 FROM `binrelay`.`checkpoint` k WHERE k.name = c.name AND k.owner >> 32 = "
    "c.generation)";

std::string IsOfApplier(const Checkpoint& checkpoint) {
  return "name = " + Quoted(checkpoint.name());
}

std::string IsOfTable(const Checkpoint& checkpoint, const TableName& table) {
  return fmt::format("{} AND table_schema = _binary{} AND table_name = _binary{}",
                     IsOfApplier(checkpoint), Quoted(table.schema), Quoted(table.table));
}

std::string IdentityOfRow(const Checkpoint& checkpoint, const TableName& table) {
  return fmt::format("{}, _binary{}, _binary{}, {}", Quoted(checkpoint.name()),
                     Quoted(table.schema), Quoted(table.table), checkpoint.generation());
}

SqlStatement InsertPart(const std::string& identity, std::uint64_t part, std::uint64_t round,
                        std::uint64_t rows, Bytes state) {
  return {fmt::format("INSERT INTO {} VALUES ({}, {}, {}, {}, X'{}')", kCopiesTable, identity, part,
                      round, rows, ToHex(state))};
}

// Catching up may delete rows that other parts have counted, so part 0's count can be negative.
// Unsigned sums still come out right.
std::uint64_t RowsOfPart(const std::string& text) {
  return text.starts_with('-') ? 0 - ParseUnsigned(text.substr(1)).value_or(0)
                               : ParseUnsigned(text).value_or(0);
}

Result<CopyRecords> DecodeParts(const ResultSet& rows) {
  CopyRecords records;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const TableName table{rows.Text(row, "table_schema"), rows.Text(row, "table_name")};
    const std::string state = rows.Text(row, "state");
    CopyRecord& record = records[table];
    if (rows.Text(row, "part") == "0") {
      TRY_ASSIGN(record, DecodeCopyRecord(state));
      record.table = table;
    } else if (!state.empty()) {
      TRY_ASSIGN(record.remaining.emplace_back(), DecodeKeyRange(state));
    }
    record.rows += RowsOfPart(rows.Text(row, "rows_done"));
  }
  for (auto& [table, record] : records) {
    if (record.rows > INT64_MAX) record.rows = 0;  // It has deleted rows that it never counted.
  }
  return records;
}

}  // namespace

Result<CopyRecords> CopyLedger::FenceAll() {
  ServerSession& session = target_.control();
  const Result<ResultSet> any = session.Query(
      fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", kCopiesTable, IsOfApplier(checkpoint_)));
  if (IsMissing(any.status()) || (any.ok() && any->rows.empty())) return CopyRecords();
  TRY(any.status());
  TRY(session.Execute(fmt::format("DELETE FROM {} WHERE {} AND generation <> {}", kCopiesTable,
                                  IsOfApplier(checkpoint_), checkpoint_.generation())));
  return FenceAndRead(IsOfApplier(checkpoint_));
}

Result<CopyRecord> CopyLedger::Fence(const TableName& table) {
  TRY_ASSIGN(CopyRecords records, FenceAndRead(IsOfTable(checkpoint_, table)));
  if (records.empty())
    return Status::Diverged("binrelay.copies has lost its rows for " + table.ToString());
  return std::move(records.begin()->second);
}

// A part that a worker adds meanwhile has a higher number than the one that it holds locked, so
// the UPDATE comes to it too.
Result<CopyRecords> CopyLedger::FenceAndRead(const std::string& condition) {
  TRY(Commit({{fmt::format("UPDATE {} SET round = 0 WHERE {}", kCopiesTable, condition)}}, true));
  TRY_ASSIGN(const ResultSet rows,
             target_.control().Query(
                 fmt::format("SELECT * FROM {} WHERE {} ORDER BY table_schema, table_name, part",
                             kCopiesTable, condition)));
  return DecodeParts(rows);
}

Status CopyLedger::Write(const std::vector<CopyRecord>& records, std::uint64_t round,
                         const std::vector<SqlStatement>& more) {
  std::vector<SqlStatement> statements = more;
  for (const CopyRecord& record : records)
    std::ranges::move(Writing(record, round), std::back_inserter(statements));
  return Commit(statements, true);
}

Status CopyLedger::Remove(const TableName& table) { return Commit({Removing(table)}, true); }

Status CopyLedger::RemoveAll(const std::vector<SqlStatement>& more) {
  std::vector<SqlStatement> statements = more;
  statements.push_back(
      {fmt::format("DELETE FROM {} WHERE {}", kCopiesTable, IsOfApplier(checkpoint_))});
  return Commit(statements, false);
}

std::vector<SqlStatement> CopyLedger::Writing(const CopyRecord& record, std::uint64_t round) const {
  const std::string identity = IdentityOfRow(checkpoint_, record.table);
  std::vector statements = {Removing(record.table),
                            InsertPart(identity, 0, round, record.rows, EncodeCopyRecord(record))};
  for (std::size_t i = 0; i < record.remaining.size(); ++i)
    statements.push_back(
        InsertPart(identity, i + 1, round, 0, EncodeKeyRange(record.remaining[i])));
  return statements;
}

SqlStatement CopyLedger::Removing(const TableName& table) const {
  return {fmt::format("DELETE FROM {} WHERE {}", kCopiesTable, IsOfTable(checkpoint_, table))};
}

std::string CopyLedger::RemovalOfRanges(const TableName& table) const {
  return Removing(table).sql + " AND part > 0";
}

// Writing the checkpoint's row too keeps out an applier that has been replaced.
Status CopyLedger::Commit(const std::vector<SqlStatement>& statements, bool has_copies) {
  ServerSession& session = target_.control();
  if (!std::exchange(has_table_, true)) TRY(CreateOwnTable(session, kCopiesTable, kCopiesColumns));
  TRY(target_.Begin(session, /*is_concurrent=*/true));
  const SqlStatement fence = checkpoint_.SetHasCopies(has_copies);
  TRY_ASSIGN(const ResultSet reply, session.Query(fence.sql));
  if (reply.affected_rows != 1) return fence.if_unexpected;
  for (const SqlStatement& statement : statements) TRY(session.Execute(statement.sql));
  return session.Execute("COMMIT");
}

RoundLedger::RoundLedger(const Checkpoint& checkpoint, const TableName& table, std::uint64_t round)
    : identity_(IdentityOfRow(checkpoint, table)),
      condition_(IsOfTable(checkpoint, table)),
      round_(round) {}

SqlStatement RoundLedger::SaveRecord(const CopyRecord& record) const {
  return Update(0, fmt::format("state = X'{}'", ToHex(EncodeCopyRecord(record))));
}

SqlStatement RoundLedger::Count(std::uint64_t rows) const {
  return Update(0, fmt::format("rows_done = rows_done + {}", rows));
}

SqlStatement RoundLedger::CountDeleted() const {
  return Update(0, "rows_done = rows_done - ROW_COUNT()");
}

SqlStatement RoundLedger::Advance(std::uint64_t part, std::uint64_t rows,
                                  const std::optional<KeyRange>& rest) const {
  return Update(part, fmt::format("rows_done = rows_done + {}, state = X'{}'", rows,
                                  rest ? ToHex(EncodeKeyRange(*rest)) : ""));
}

SqlStatement RoundLedger::Add(std::uint64_t part, const KeyRange& range) const {
  return InsertPart(identity_, part, round_, 0, EncodeKeyRange(range));
}

SqlStatement RoundLedger::Update(std::uint64_t part, const std::string& assignments) const {
  return {.sql = fmt::format("UPDATE {} SET {} WHERE {} AND part = {} AND round = {}", kCopiesTable,
                             assignments, condition_, part, round_),
          .expected_rows = 1,
          .if_unexpected = {kCopyReplaced, "the table's copy has been restarted in the meantime"}};
}

Result<bool> HasTablesInCopy(ServerSession& session, const std::string& name) {
  const Result<ResultSet> rows =
      session.Query(fmt::format("SELECT 1 FROM {} c WHERE name = {} AND {} LIMIT 1", kCopiesTable,
                                Quoted(name), kHasOwnCheckpoint));
  if (IsMissing(rows.status())) return false;
  TRY(rows.status());
  return !rows->rows.empty();
}

Result<std::map<TableName, std::string>> TablesInOtherCopies(ServerSession& session,
                                                             const std::string& name) {
  std::map<TableName, std::string> tables;
  const Result<ResultSet> rows =
      session.Query(fmt::format("SELECT name, state FROM {} c WHERE name <> {} AND part = 0 AND {}",
                                kCopiesTable, Quoted(name), kHasOwnCheckpoint));
  if (IsMissing(rows.status())) return tables;
  TRY(rows.status());
  for (std::size_t row = 0; row < rows->rows.size(); ++row) {
    TRY_ASSIGN(const CopyRecord record, DecodeCopyRecord(rows->Text(row, "state")));
    if (!record.is_staged() && !record.is_being_defined && !record.owns_all_rows &&
        record.phase != CopyRecord::Phase::kDone)
      tables[record.destination] = rows->Text(row, "name");
  }
  return tables;
}

}  // namespace binrelay
