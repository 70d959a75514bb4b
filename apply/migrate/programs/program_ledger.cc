#include "apply/migrate/programs/program_ledger.h"

#include <fmt/core.h>

#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kProgramsTable = "`binrelay`.`programs`";
constexpr std::string_view kProgramsColumns = R"(
  kind VARBINARY(16) NOT NULL,
  db VARBINARY(256) NOT NULL,
  folded_name VARBINARY(256) NOT NULL,
  name VARBINARY(256),
  applier VARBINARY(256),
  definer VARBINARY(1024),
  on_table VARBINARY(256),
  timing BLOB,
  action_order VARBINARY(20),
  event_state VARBINARY(1),
  sql_mode BLOB,
  time_zone VARBINARY(64),
  client_charset VARBINARY(64),
  connection_collation VARBINARY(64),
  database_collation VARBINARY(64),
  body LONGBLOB,
  source_digest VARBINARY(64),
  made_digest VARBINARY(64),
  made_definer VARBINARY(1024),
  is_final VARBINARY(1),
  PRIMARY KEY (kind, db, folded_name))";
constexpr std::string_view kDatabaseRow = "DATABASE";

ProgramRecord ProgramRecordAt(const ResultSet& rows, std::size_t row, Program::Kind kind) {
  const auto text = [&](std::string_view column) { return rows.Text(row, column); };
  const auto state = static_cast<Program::State>(ParseUnsigned(text("event_state")).value_or(0));
  return {.program = {.kind = kind,
                      .name = {text("db"), text("name")},
                      .definer = AccountName::Parse(text("definer")),
                      .table = text("on_table"),
                      .timing = text("timing"),
                      .order = ParseUnsigned(text("action_order")).value_or(0),
                      .state = state,
                      .sql_mode = text("sql_mode"),
                      .time_zone = text("time_zone"),
                      .charset = text("client_charset"),
                      .collation = text("connection_collation"),
                      .database_collation = text("database_collation"),
                      .body = text("body")},
          .applier = text("applier"),
          .source_digest = text("source_digest"),
          .made_digest = text("made_digest"),
          .made_definer = AccountName::Parse(text("made_definer")),
          .is_final = text("is_final") == "1"};
}

}  // namespace

Result<std::map<Program::Key, ProgramRecord>> ProgramLedger::Read() {
  TRY_ASSIGN(const ResultSet rows, ReadRows());
  std::map<Program::Key, ProgramRecord> records;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const std::optional<Program::Kind> kind = ProgramKindNamed(rows.Text(row, "kind"));
    if (!kind) continue;
    const ProgramRecord record = ProgramRecordAt(rows, row, *kind);
    records[record.program.key()] = record;
  }
  return records;
}

Status ProgramLedger::Write(const ProgramRecord& record) {
  const Program& program = record.program;
  return Put(program.keyword(), program.key().second,
             {{"name", program.name.table},
              {"applier", record.applier},
              {"definer", program.definer.ToString()},
              {"on_table", program.table},
              {"timing", program.timing},
              {"action_order", std::to_string(program.order)},
              {"event_state", std::to_string(static_cast<int>(program.state))},
              {"sql_mode", program.sql_mode},
              {"time_zone", program.time_zone},
              {"client_charset", program.charset},
              {"connection_collation", program.collation},
              {"database_collation", program.database_collation},
              {"body", program.body},
              {"source_digest", record.source_digest},
              {"made_digest", record.made_digest},
              {"made_definer", record.made_definer.ToString()},
              {"is_final", record.is_final ? "1" : "0"}});
}

Status ProgramLedger::Forget(const Program& program) {
  return Delete(program.keyword(), program.key().second);
}

Result<std::map<std::string, std::string>> ProgramLedger::ReadOwnCollations() {
  TRY_ASSIGN(const ResultSet rows, ReadRows());
  std::map<std::string, std::string> collations;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    if (rows.Text(row, "kind") == kDatabaseRow)
      collations[rows.Text(row, "db")] = rows.Text(row, "database_collation");
  }
  return collations;
}

Status ProgramLedger::WriteOwnCollation(const std::string& database, const std::string& collation) {
  return Put(kDatabaseRow, {database}, {{"database_collation", collation}});
}

Status ProgramLedger::ForgetOwnCollation(const std::string& database) {
  return Delete(kDatabaseRow, {database});
}

Result<ResultSet> ProgramLedger::ReadRows() {
  Result<ResultSet> rows = session_.Query(fmt::format("SELECT * FROM {}", kProgramsTable));
  if (IsMissing(rows.status())) return ResultSet();
  return rows;
}

Status ProgramLedger::Put(std::string_view kind, const TableName& name,
                          std::map<std::string, std::string> values) {
  TRY(CreateOwnTable(session_, kProgramsTable, kProgramsColumns));
  values.insert({{"kind", std::string(kind)}, {"db", name.schema}, {"folded_name", name.table}});
  std::vector<std::string> assignments;
  assignments.reserve(values.size());
  for (const auto& [column, value] : values)
    assignments.push_back(fmt::format("{} = X'{}'", column, ToHex(value)));
  return session_.Execute(
      fmt::format("REPLACE INTO {} SET {}", kProgramsTable, Join(assignments, ", ")));
}

Status ProgramLedger::Delete(std::string_view kind, const TableName& name) {
  return session_.Execute(
      fmt::format("DELETE FROM {} WHERE kind = '{}' AND db = X'{}' AND folded_name = X'{}'",
                  kProgramsTable, kind, ToHex(name.schema), ToHex(name.table)));
}

}  // namespace binrelay
