#include "apply/sync/route/routed_statement.h"

#include "apply/dialect/edits.h"
#include "apply/schema/sql_text.h"
#include "apply/sync/route/references.h"
#include "protocol/login/handshake.h"
#include "protocol/rows/charset.h"

namespace binrelay {

// Every name gets its schema, so that shards' statements come out alike.
Result<Statement> RouteStatement(const Statement& statement, const Rules& rules) {
  TRY_ASSIGN(std::vector<Reference> names, ReferencesOf(statement));
  for (const NamedObject& object : statement.objects) names.push_back({object});
  const std::string& database = statement.event.database;
  const std::string routed_database = database.empty() ? "" : rules.Destination({database}).schema;

  StatementEdits edits(statement);
  for (const auto& [object, is_bare] : names) {
    const TableName destination = rules.Destination(object.name);
    const std::string spelling = is_bare ? QuoteName(destination.table) : QuoteName(destination);
    if (IsAscii(spelling) || IsUtf8Charset(statement.charset())) {
      edits.Replace(object.begin, object.end,
                    object.begin == object.end ? spelling + " " : spelling);
    } else if (destination != object.name || routed_database != database) {
      return Status::Diverged("a statement in " + std::string(statement.charset()) +
                              " cannot be given the name " + spelling);
    }
  }
  StatementEvent event = statement.event;
  event.sql = edits.Text();
  event.database = routed_database;
  return Statement::Parse(std::move(event), statement.flavor);
}

Result<Statement> Restate(const Statement& statement, std::string sql) {
  StatementEvent event = statement.event;
  event.sql = std::move(sql);
  return Statement::Parse(std::move(event), statement.flavor);
}

Result<Statement> RestateInUtf8(const Statement& statement, std::string sql) {
  Statement in_utf8 = statement;
  in_utf8.event.client_charset = kUtf8mb4Collation;
  return Restate(in_utf8, std::move(sql));
}

}  // namespace binrelay
