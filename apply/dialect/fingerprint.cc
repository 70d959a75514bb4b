#include "apply/dialect/fingerprint.h"

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"
#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

// A column can take the place of another only if it gets a new name.
bool MayOnlyMoveData(const Statement& statement) {
  const schema::Syntax& syntax = *statement.syntax;
  if (statement.kind != StatementKind::kAlterTable) return false;
  if (syntax.partition_change &&
      syntax.partition_change->verb == schema::PartitionClause::Verb::kExchange)
    return true;
  auto renames = std::ranges::count_if(
      syntax.column_tweaks, [](const auto& tweak) { return tweak.new_name.has_value(); });
  const auto stands_alone = [](const auto& clause) { return clause.of_column.empty(); };
  bool adds = std::ranges::any_of(syntax.keys, stands_alone) ||
              std::ranges::any_of(syntax.checks, stands_alone);
  for (const schema::ColumnClause& clause : syntax.columns) {
    adds = adds || clause.replaces.empty();
    renames +=
        clause.replaces.empty() || EqualsIgnoreCase(clause.replaces, clause.column.name) ? 0 : 1;
  }
  return renames > 1 || (renames == 1 && adds);
}

}  // namespace

std::optional<std::uint64_t> TakeAutoIncrementCounter(std::string& definition) {
  constexpr std::string_view kOption = " AUTO_INCREMENT=";
  const std::size_t at = definition.find(kOption, definition.rfind("\n) ENGINE="));
  if (at == std::string::npos) return std::nullopt;
  const std::size_t length = definition.find_first_not_of("0123456789", at + kOption.size()) - at;
  const std::string option = definition.substr(at, length);
  definition.erase(at, length);
  return ParseUnsigned(option.substr(kOption.size()));
}

Result<std::string> DefinitionOf(ServerSession& session, const TableName& name) {
  const std::string show = name.table.empty() ? "SHOW CREATE DATABASE " : "SHOW CREATE TABLE ";
  const Result<ResultSet> shown = session.Query(show + QuoteName(name));
  if (IsMissing(shown.status())) return std::string();
  if (!shown.ok()) return shown.status();
  if (shown->rows.empty() || shown->rows[0].size() < 2)
    return Status::Io(show + QuoteName(name) + " returned no definition");
  std::string definition = shown->rows[0][1].value_or("");
  TakeAutoIncrementCounter(definition);  // It moves without DDL, as when an insert is rolled back.
  return definition;
}

Result<std::string> DescribeObjectsOf(ServerSession& session, const Statement& statement) {
  // How a view is shown depends on the session's database.
  TRY(session.Use("information_schema"));
  const bool needs_rows = MayOnlyMoveData(statement);
  std::string state;
  for (const NamedObject& object : statement.objects) {
    TRY_ASSIGN(const std::string definition, DefinitionOf(session, object.name));
    ByteWriter(state).VarBytes(definition);
    if (!needs_rows || definition.empty()) continue;
    TRY_ASSIGN(const ResultSet sum,
               session.Query("CHECKSUM TABLE " + QuoteName(object.name), kEndlessPatience));
    ByteWriter(state).VarBytes(sum.Text(0, "Checksum"));
  }
  return state;
}

}  // namespace binrelay
