#include "apply/migrate/programs/program_router.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

constexpr std::string_view kBeforeTableName =
    "FROM JOIN STRAIGHT_JOIN INTO INSERT REPLACE IGNORE UPDATE LOW_PRIORITY HIGH_PRIORITY DELAYED "
    "TABLE TABLES TRUNCATE EXISTS USING LIKE TO";

// Also behind a comma or a bracket, if the last keyword of note was one that tables follow.
bool MayBeTable(const ProgramText& text, std::size_t at) {
  if (!text.Is(at - 1, ", (")) return text.Is(at - 1, kBeforeTableName);
  while (at > 0 && !text.Is(at, "FROM JOIN UPDATE TABLE TABLES USING SELECT SET WHERE BY INTO ;"))
    --at;
  return text.Is(at, "FROM JOIN UPDATE TABLE TABLES USING");
}

}  // namespace

Program UnderTargetName(Program program, const Rules& rules) {
  const TableName place = rules.Destination({program.name.schema, program.table});
  program.name.schema = place.schema;
  program.table = place.table;
  return program;
}

ProgramRouter::ProgramRouter(const Rules& rules, ServerSession& target,
                             schema::ServerVersion source, const std::vector<SourceObject>& objects,
                             const std::vector<Program>& programs)
    : rules_(rules), target_(target), source_(source) {
  for (const SourceObject& object : objects) {
    if (object.kind != SourceObject::Kind::kDatabase)
      tables_[schema::FoldCase(object.name)] = object.name;
  }
  for (const Program& program : programs) {
    if (program.is_routine()) routines_.insert(schema::FoldCase(program.name));
  }
}

Status ProgramRouter::Route(WantedProgram& wanted) const {
  Program& program = wanted.program;
  const std::string database = program.name.schema;
  program = UnderTargetName(std::move(program), rules_);
  ProgramText text(program, source_);
  for (std::size_t at = 0; at < text.size() && wanted.refusal.empty(); ++at) {
    if (!text.IsName(at) || text.Is(at - 1, ".")) continue;
    TRY_ASSIGN(wanted.refusal, RouteName(text, at, database, program.name.schema));
  }
  if (wanted.refusal.empty()) wanted.refusal = FindMovedNameInStrings(text);
  program.body = text.Edited();
  if (!IsUtf8Charset(program.charset) && !IsAscii(program.name.schema) &&
      program.name.schema != database) {
    wanted.refusal =
        "its text is in " + program.charset + ", so the routed database name cannot be put into it";
  }
  return Status::Ok();
}

// Returns why the name at `at` cannot stay or be changed, if so.
Result<std::string> ProgramRouter::RouteName(ProgramText& text, std::size_t at,
                                             const std::string& database,
                                             const std::string& new_database) const {
  if (!text.Is(at + 1, ".") || !text.IsName(at + 2)) {
    const auto table = tables_.find(schema::FoldCase(TableName{database, text[at].text}));
    if (table == tables_.end() || !MayBeTable(text, at)) return std::string();
    return WhyNotFound(table->second, {new_database, table->second.table});
  }
  const TableName folded = schema::FoldCase(TableName{text[at].text, text[at + 2].text});
  const auto table = tables_.find(folded);
  if (table == tables_.end() && !routines_.contains(folded)) return std::string();
  const TableName name = table == tables_.end() ? TableName{text[at].text} : table->second;
  const std::string moved_to = rules_.Destination(name).schema;
  if (moved_to != name.schema) text.Replace(at, QuoteName(moved_to));
  if (table == tables_.end()) return std::string();
  return WhyNotFound(name, {moved_to, name.table});
}

// `spelled` is what the target will take the source's `name` for.
Result<std::string> ProgramRouter::WhyNotFound(const TableName& name,
                                               const TableName& spelled) const {
  if (rules_.Includes(name)) {
    const TableName destination = rules_.Destination(name);
    if (destination == spelled) return std::string();
    return fmt::format("it refers to {}, which is {} on the target", name.ToString(),
                       destination.ToString());
  }
  const Result<ObjectKind> kind = KindOf(target_, spelled);
  if (kind.status().code() != Status::Code::kServer) TRY(kind.status());
  if (kind.ok() && *kind != ObjectKind::kNone) return std::string();
  return fmt::format("it refers to {}, which is not included", name.ToString());
}

std::string ProgramRouter::FindMovedNameInStrings(const ProgramText& text) const {
  std::string strings;
  bool runs_strings = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    runs_strings = runs_strings || text.Is(at, "EXECUTE");
    if (text.IsOfKind(at, Token::Kind::kString)) strings += schema::FoldCase(text[at].text) + " ";
  }
  if (!runs_strings || rules_.routes.empty()) return "";
  for (const auto& [folded, name] : tables_) {
    const TableName destination = rules_.Destination(name);
    if ((destination.schema != name.schema && Contains(strings, folded.schema)) ||
        (destination.table != name.table && Contains(strings, folded.table))) {
      return fmt::format(
          "it runs SQL from a string that may refer to {}, which is {} on the target",
          name.ToString(), destination.ToString());
    }
  }
  return "";
}

}  // namespace binrelay
