#include "apply/migrate/programs/program_writer.h"

#include <fmt/core.h>

#include <utility>

#include "apply/schema/collations.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {

// While DDL waits for a lock, the application's statements wait behind it.
Result<std::unique_ptr<ProgramWriter>> ProgramWriter::Open(Target& target, const std::string& name,
                                                           std::string origin) {
  auto writer = std::make_unique<ProgramWriter>(target, name);
  TRY_ASSIGN(writer->session_, target.OpenWriter());
  writer->facts_ = target.facts();
  TRY(writer->session_->Execute(
      "SET SESSION autocommit = 1, lock_wait_timeout = 10, wait_timeout = 3600"));
  writer->marker_.SetSource(std::move(origin));
  TRY(writer->marker_.Open());
  TRY(writer->marker_.BeginDdl(*writer->session_));
  TRY(writer->RestoreDatabaseCollations());
  return writer;
}

Status ProgramWriter::Create(const Program& program, const std::string& precedes) {
  return WithDatabaseCollation(program, [&] { return RunCreate(program, precedes); });
}

Status ProgramWriter::Replace(const Program& old, const Program& program,
                              const std::string& precedes) {
  TRY_ASSIGN(const std::vector<std::string> grants, ReadGrantsOn(old));
  const auto swap = [&] {
    TRY(Drop(old));
    Status made = RunCreate(program, precedes);
    if (!made.ok())
      TRY(RunCreate(old, precedes)
              .In("restoring the old definition, after the new one failed with: " +
                  made.ToString()));
    for (const std::string& grant : grants) TRY(session_->Execute(grant).In(grant));
    return made;
  };
  return WithDatabaseCollation(program, [&] {
    if (old.kind != Program::Kind::kTrigger) return swap();
    TRY(session_->Execute(
        fmt::format("LOCK TABLES {} WRITE", QuoteName(TableName{old.name.schema, old.table}))));
    Status swapped = swap();
    TRY(session_->Execute("UNLOCK TABLES"));
    return swapped;
  });
}

Status ProgramWriter::Drop(const Program& program) {
  const bool is_package =
      program.kind == Program::Kind::kPackage || program.kind == Program::Kind::kPackageBody;
  return Run(program.name.schema,
             is_package ? SessionSettings{{"sql_mode", "ORACLE"}} : SessionSettings(),
             fmt::format("DROP {} {}", program.keyword(), QuoteName(program.name)));
}

Status ProgramWriter::Run(const std::string& database, const SessionSettings& settings,
                          const std::string& sql) {
  TRY(session_->Use(database));
  ServerFacts changed = facts_;
  TRY(SetVariables(*session_, settings, changed));
  Status outcome = session_->Execute(sql);
  if (outcome.code() != Status::Code::kServer) TRY(outcome);
  SessionSettings usual;
  for (const auto& [name, value] : settings) usual[name] = facts_.Get(name);
  TRY(SetVariables(*session_, usual, changed));
  return outcome;
}

// Parameters and variables take the collation that the database has when their program is made.
Status ProgramWriter::WithDatabaseCollation(const Program& program,
                                            const std::function<Status()>& work) {
  const std::string& database = program.name.schema;
  TRY(session_->Use(database));
  TRY_ASSIGN(const ResultSet shown, session_->Query("SELECT @@collation_database AS own"));
  const std::string own = shown.Text(0, "own");
  if (schema::CanonicalCollation(own) == schema::CanonicalCollation(program.database_collation))
    return work();
  TRY(ledger_.WriteOwnCollation(database, own));
  Status outcome = session_->Execute(fmt::format(
      "ALTER DATABASE {} COLLATE {}", QuoteName(database), Quoted(program.database_collation)));
  if (!outcome.ok()) {
    if (outcome.code() == Status::Code::kServer) TRY(ledger_.ForgetOwnCollation(database));
    return outcome;
  }
  outcome = work();
  TRY(RestoreDatabaseCollations());
  return outcome;
}

Status ProgramWriter::RestoreDatabaseCollations() {
  TRY_ASSIGN(const auto collations, ledger_.ReadOwnCollations());
  for (const auto& [database, collation] : collations) {
    const Status used = session_->Use(database);
    if (!IsMissing(used)) {
      TRY(session_->Execute(
          fmt::format("ALTER DATABASE {} COLLATE {}", QuoteName(database), Quoted(collation))));
    }
    TRY(ledger_.ForgetOwnCollation(database));
  }
  return Status::Ok();
}

Status ProgramWriter::RunCreate(const Program& program, const std::string& precedes) {
  const bool has_old_names = !target_.facts().HasCollation("utf8mb3_bin");
  const auto spelled = [has_old_names](const std::string& name) {
    constexpr std::string_view kNew = "utf8mb3";
    return has_old_names && name.starts_with(kNew) ? "utf8" + name.substr(kNew.size()) : name;
  };
  SessionSettings settings = {{"character_set_client", spelled(program.charset)},
                              {"collation_connection", spelled(program.collation)},
                              {"sql_mode", program.sql_mode}};
  if (!program.time_zone.empty()) settings["time_zone"] = program.time_zone;
  TRY_ASSIGN(const std::string head, HeadOf(program, precedes));
  return Run(program.name.schema, settings, head + program.body);
}

// In the program's character set.
Result<std::string> ProgramWriter::HeadOf(const Program& program, const std::string& precedes) {
  const bool is_aggregate = program.is_routine() && !program.timing.empty();
  std::string head = fmt::format("CREATE DEFINER = {} {}{} {}", program.definer.Sql(),
                                 is_aggregate ? "AGGREGATE " : "", program.keyword(),
                                 QuoteName(program.name.table));
  if (program.kind == Program::Kind::kTrigger) {
    head += fmt::format(" {} ON {} FOR EACH ROW", program.timing, QuoteName(program.table));
    if (!precedes.empty()) head += " PRECEDES " + QuoteName(precedes);
  } else if (program.kind == Program::Kind::kEvent) {
    head += fmt::format(" {} {}", program.timing,
                        EventStateSql(program.state, target_.dialect().ddl_traits().version));
  }
  head += " ";
  if (IsAscii(head) || IsUtf8Charset(program.charset) || program.charset == "binary") return head;
  TRY_ASSIGN(const ResultSet converted,
             session_->Query(fmt::format("SELECT CAST(CONVERT({} USING {}) AS BINARY) AS head",
                                         Quoted(head), program.charset)));
  return converted.Text(0, "head");
}

// A server revokes them when the routine is dropped.
Result<std::vector<std::string>> ProgramWriter::ReadGrantsOn(const Program& routine) {
  std::vector<std::string> grants;
  if (!routine.is_routine()) return grants;
  const Result<ResultSet> rows = session_->Query(fmt::format(
      "SELECT user AS u, host AS h, proc_priv AS rights FROM mysql.procs_priv WHERE db = {} AND "
      "routine_name = {} AND routine_type = '{}'",
      Quoted(routine.name.schema), Quoted(routine.name.table), routine.keyword()));
  if (IsAccessDenied(rows.status())) return grants;
  TRY(rows.status());
  for (std::size_t row = 0; row < rows->rows.size(); ++row) {
    const AccountName grantee{rows->Text(row, "u"), rows->Text(row, "h")};
    std::string rights = ToUpper(rows->Text(row, "rights"));
    if (rights.ends_with("GRANT")) rights += " OPTION";
    // The server gives the maker of a routine its rights by itself.
    if (rights.empty() || grantee == routine.definer) continue;
    grants.push_back(fmt::format("GRANT {} ON {} {} TO {}", rights, routine.keyword(),
                                 QuoteName(routine.name), grantee.Sql()));
  }
  return grants;
}

}  // namespace binrelay
