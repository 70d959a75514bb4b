#include "apply/migrate/programs/source_programs.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "apply/migrate/check/account.h"
#include "apply/migrate/programs/program_ledger.h"
#include "apply/migrate/programs/program_router.h"

namespace binrelay {

std::string SourcePrograms::Hidden::Describe(const std::string& source) const {
  const char* const what = kind == Program::Kind::kTrigger ? "triggers"
                           : kind == Program::Kind::kEvent ? "events"
                                                           : "routines";
  return fmt::format("binrelay's account on the source {} cannot see {}. Run there: {}", source,
                     what, grant);
}

Result<SourcePrograms> SourcePrograms::Read(SourceReader& reader, const Rules& rules) {
  SourcePrograms programs(reader, rules);
  TRY_ASSIGN(programs.objects_, reader.ListObjects());
  TRY_ASSIGN(programs.all_, ListPrograms(reader.session()));
  std::ranges::copy_if(programs.all_, std::back_inserter(programs.included_),
                       [&rules](const Program& program) {
                         return rules.Includes({program.name.schema, program.table});
                       });
  TRY(programs.FindHidden());
  TRY(programs.ReadOwnLedger());
  return programs;
}

Result<std::vector<WantedProgram>> SourcePrograms::Prepare(
    Target& target, const std::string& applier, const std::string& system_zone,
    const std::function<bool(const Program&)>& is_needed) const {
  std::vector<WantedProgram> prepared;
  if (std::ranges::none_of(included_, is_needed)) return prepared;
  ServerSession& session = reader_->session();
  TRY_ASSIGN(const ServerFacts facts, ServerFacts::Read(session));
  TRY_ASSIGN(std::set<std::string> binary_columns, ReadBinaryColumns());
  const auto version = schema::ServerVersion::Parse(facts.Get("version"));
  const ProgramRouter router(*rules_, target.control(), version, objects_, all_);
  ProgramTranslator translator({facts, target.facts(), target.dialect().ddl_traits(), system_zone,
                                std::move(binary_columns)});
  for (const Program& program : included_) {
    if (!is_needed(program)) continue;
    WantedProgram& wanted = prepared.emplace_back(WantedProgram{program, applier});
    const Status read = ReadProgram(session, version, wanted.program);
    if (read.code() != Status::Code::kServer) TRY(read);
    if (wanted.program.body.empty())
      wanted.refusal =
          read.ok() ? "the source's account may not read its definition" : read.ToString();
    wanted.is_unchanged_copy = copied_digests_.contains(wanted.program.Digest());
    TRY(router.Route(wanted));
    if (wanted.refusal.empty()) translator.Translate(wanted);
  }
  return prepared;
}

Status SourcePrograms::FindHidden() {
  ServerSession& session = reader_->session();
  TRY_ASSIGN(const Rights rights, Rights::Read(session));
  TRY_ASSIGN(const AccountName account, ReadCurrentAccount(session));
  const auto version = schema::ServerVersion::Parse(session.greeting_version());
  if (reader_->flavor() == Flavor::kMariaDb || !version.IsMySql(80000)) {
    const Status read = session.Execute("SELECT 1 FROM mysql.proc LIMIT 0");
    if (read.code() != Status::Code::kServer) TRY(read);
    if (!read.ok()) {
      hidden_.push_back(
          {Program::Kind::kFunction, "GRANT SELECT ON mysql.proc TO " + account.Sql()});
    }
  } else if (rights.Missing({"SELECT", "SHOW_ROUTINE"}, "").size() == 2) {
    hidden_.push_back({Program::Kind::kFunction,
                       rights.Grant({version.IsMySql(80020) ? "SHOW_ROUTINE" : "SELECT"})});
  }
  for (const Program::Kind kind : {Program::Kind::kTrigger, Program::Kind::kEvent}) {
    const std::string right(Program{kind}.keyword());
    for (const SourceObject& object : objects_) {
      if (object.kind != SourceObject::Kind::kDatabase || !rules_->Includes(object.name)) continue;
      if (!rights.Missing({right}, object.name.schema).empty())
        hidden_.push_back({kind, rights.Grant({right}, object.name.schema)});
    }
  }
  return Status::Ok();
}

Result<std::set<std::string>> SourcePrograms::ReadBinaryColumns() const {
  TRY_ASSIGN(const ResultSet rows,
             reader_->session().Query("SELECT table_schema AS db, column_name AS name FROM "
                                      "information_schema.columns WHERE collation_name LIKE "
                                      "'utf8mb4%bin'"));
  std::set<std::string> names;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    if (!IsSystemSchema(rows.Text(row, "db")))
      names.insert(schema::FoldCase(rows.Text(row, "name")));
  }
  return names;
}

// On the way back the source is a former target, where binrelay's account may stand in for one.
Status SourcePrograms::ReadOwnLedger() {
  const auto records = ProgramLedger(reader_->session()).Read();
  if (records.status().code() == Status::Code::kServer) return Status::Ok();
  TRY(records.status());
  for (const auto& [key, record] : *records) copied_digests_.insert(record.made_digest);
  for (Program& program : included_) {
    const auto found = records->find(program.key());
    if (found != records->end() && found->second.made_definer == program.definer)
      program.definer = found->second.program.definer;
  }
  return Status::Ok();
}

}  // namespace binrelay
