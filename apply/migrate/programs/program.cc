#include "apply/migrate/programs/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/crypto.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr auto kProgramKeywords = std::to_array<std::string_view>(
    {"FUNCTION", "PROCEDURE", "PACKAGE", "PACKAGE BODY", "TRIGGER", "EVENT"});

constexpr auto kProgramListings = std::to_array<std::string_view>({
    "SELECT routine_type AS kind, routine_schema AS db, routine_name AS name, definer AS account "
    "FROM information_schema.routines",
    "SELECT 'TRIGGER' AS kind, trigger_schema AS db, trigger_name AS name, definer AS account, "
    "event_object_table AS on_table, CONCAT(action_timing, ' ', event_manipulation) AS timing, "
    "action_order AS place FROM information_schema.triggers",
    "SELECT 'EVENT' AS kind, event_schema AS db, event_name AS name, definer AS account, "
    "status AS state FROM information_schema.events",
});

Program::State EventStateNamed(const std::string& name) {
  if (name.empty() || name == "ENABLED") return Program::State::kEnabled;
  return name == "DISABLED" ? Program::State::kDisabled : Program::State::kDisabledOnReplica;
}

Tokens TokensOf(const Program& program, std::string_view text, schema::ServerVersion server) {
  return {text,
          {.version = server.number,
           .is_mariadb = server.is_mariadb(),
           .backslash_escapes = !program.HasMode("NO_BACKSLASH_ESCAPES"),
           .ansi_quotes = program.HasMode("ANSI_QUOTES"),
           .charset = program.charset},
          SIZE_MAX};
}

void SkipPast(Tokens& tokens, std::string_view phrase) {
  while (!tokens.AtEnd() && !tokens.Accept(phrase)) tokens.Next();
}

// A server shows some parts of the head in UTF-8 and others as they were typed, so it is made anew.
void TakeBody(const std::string& create, schema::ServerVersion server, Program& program) {
  Tokens tokens = TokensOf(program, create, server);
  if (program.kind == Program::Kind::kTrigger) {
    SkipPast(tokens, "FOR EACH ROW");
    if (tokens.Accept("FOLLOWS") || tokens.Accept("PRECEDES")) tokens.Next();
  } else {
    SkipPast(tokens, program.keyword());
    tokens.Accept("IF NOT EXISTS");
    tokens.Next();
    if (tokens.Accept(".")) tokens.Next();
  }
  if (program.kind == Program::Kind::kEvent) {
    const std::size_t schedule = tokens.mark();
    SkipPast(tokens, "PRESERVE");
    program.timing = tokens.TextSince(schedule);
    while (!tokens.AtEnd() && !tokens.Sees("COMMENT") && !tokens.Sees("DO")) tokens.Next();
  }
  // From the end of the head, since the body may start with a comment.
  tokens.Rewind(tokens.mark() - 1);
  program.body = Trim(std::string_view(create).substr(tokens.Peek().end));
  if (program.kind == Program::Kind::kFunction &&
      Contains(create.substr(0, tokens.Peek().begin), " AGGREGATE FUNCTION ")) {
    program.timing = "AGGREGATE";
  }
}

// Any conversion would damage a string that has a character set of its own.
Result<ResultSet> QueryUnconverted(ServerSession& session, const std::string& sql) {
  TRY_ASSIGN(const ResultSet before, session.Query("SELECT @@character_set_results AS charset"));
  const std::string charset = before.Text(0, "charset");
  if (charset.empty()) return session.Query(sql);
  TRY(session.Execute("SET SESSION character_set_results = NULL"));
  Result<ResultSet> rows = session.Query(sql);
  TRY(session.Execute("SET SESSION character_set_results = " + Quoted(charset)));
  return rows;
}

}  // namespace

Program::Key Program::key() const {
  return {kind, {name.schema, kind == Kind::kTrigger ? name.table : schema::FoldCase(name.table)}};
}

std::string_view Program::keyword() const {
  return kProgramKeywords.at(static_cast<std::size_t>(kind));
}

std::string Program::Describe() const {
  return fmt::format("the {} {}", ToLower(keyword()), name.ToString());
}

bool Program::FiresWith(const Program& other) const {
  return kind == Kind::kTrigger && other.kind == kind && other.name.schema == name.schema &&
         other.table == table && other.timing == timing;
}

bool Program::HasMode(std::string_view mode) const {
  return std::ranges::count(Split(sql_mode, ','), mode) > 0;
}

std::string Program::Digest() const {
  return ToHex(Sha256(Join({table, timing, sql_mode, time_zone, collation, body}, "\n")));
}

std::vector<Token> Program::Lex(std::string_view text, schema::ServerVersion server) const {
  std::vector<Token> all;
  for (Tokens tokens = TokensOf(*this, text, server); !tokens.AtEnd();)
    all.push_back(tokens.Next());
  return all;
}

std::optional<Program::Kind> ProgramKindNamed(std::string_view keyword) {
  const auto* const found = std::ranges::find(kProgramKeywords, keyword);
  if (found == kProgramKeywords.end()) return std::nullopt;
  return static_cast<Program::Kind>(found - kProgramKeywords.begin());
}

Result<std::vector<Program>> ListPrograms(ServerSession& session) {
  std::vector<Program> programs;
  for (const std::string_view listing : kProgramListings) {
    TRY_ASSIGN(const ResultSet rows, session.Query(listing));
    for (std::size_t row = 0; row < rows.rows.size(); ++row) {
      const std::optional<Program::Kind> kind = ProgramKindNamed(rows.Text(row, "kind"));
      if (!kind || IsSystemSchema(rows.Text(row, "db"))) continue;
      programs.push_back({.kind = *kind,
                          .name = {rows.Text(row, "db"), rows.Text(row, "name")},
                          .definer = AccountName::Parse(rows.Text(row, "account")),
                          .table = rows.Text(row, "on_table"),
                          .timing = rows.Text(row, "timing"),
                          .order = ParseUnsigned(rows.Text(row, "place")).value_or(0),
                          .state = EventStateNamed(rows.Text(row, "state"))});
    }
  }
  std::ranges::sort(programs, {}, [](const Program& each) {
    return std::tie(each.kind, each.name.schema, each.table, each.order, each.name.table);
  });
  return programs;
}

Status ReadProgram(ServerSession& session, schema::ServerVersion server, Program& program) {
  const Result<ResultSet> shown = QueryUnconverted(
      session, fmt::format("SHOW CREATE {} {}", program.keyword(), QuoteName(program.name)));
  if (IsAccessDenied(shown.status())) return Status::Ok();
  TRY(shown.status());
  program.sql_mode = shown->Text(0, "sql_mode");
  program.time_zone = shown->Text(0, "time_zone");
  program.charset = schema::CanonicalCollation(shown->Text(0, "character_set_client"));
  program.collation = schema::CanonicalCollation(shown->Text(0, "collation_connection"));
  program.database_collation = schema::CanonicalCollation(shown->Text(0, "Database Collation"));
  const std::size_t column = program.kind == Program::Kind::kEvent ? 3 : 2;
  if (shown->rows.empty() || shown->rows[0].size() <= column) return Status::Ok();
  const std::string create = shown->rows[0][column].value_or("");
  if (!create.empty()) TakeBody(create, server, program);
  return Status::Ok();
}

std::string_view EventStateSql(Program::State state, schema::ServerVersion server) {
  if (state == Program::State::kEnabled) return "ENABLE";
  if (state == Program::State::kDisabled) return "DISABLE";
  return server.IsMySql(80200) ? "DISABLE ON REPLICA" : "DISABLE ON SLAVE";
}

}  // namespace binrelay
