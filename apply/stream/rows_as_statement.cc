#include "apply/stream/rows_as_statement.h"

#include <algorithm>

#include "base/text.h"

namespace binrelay {
namespace {

bool IsServersOwn(std::string_view schema) {
  return schema == "mysql" || schema == "sys" || schema == "performance_schema" ||
         schema == "information_schema";
}

// The schemas of all tables that an UPDATE or a DELETE with aliases or joins may change. Empty for
// any other statement. What cannot be read as a table counts as one of no schema.
std::vector<std::string> SchemasOfJoinedTables(const Statement& statement) {
  Tokens in = statement.Lex();
  const bool is_update = in.Accept("UPDATE");
  if (!is_update && !in.Accept("DELETE")) return {};
  while (!is_update && !in.AtEnd() && !in.Accept("FROM")) in.Next();
  while (in.Accept("LOW_PRIORITY") || in.Accept("IGNORE")) {
  }
  std::vector<std::string> schemas;
  int depth = 0;
  for (bool is_at_table = true; !in.AtEnd(); in.Next()) {
    if (depth == 0 && (in.Sees("SET") || in.Sees("WHERE") || in.Sees("ORDER"))) break;
    if (is_at_table && in.Sees("(")) return {""};
    if (is_at_table) {
      schemas.push_back(in.Peek(1).text == "." ? in.Peek().text : statement.event.database);
    }
    depth += (in.Sees("(") ? 1 : 0) - (in.Sees(")") ? 1 : 0);
    is_at_table = depth == 0 && (in.Sees(",") || in.Sees("JOIN") || in.Sees("STRAIGHT_JOIN") ||
                                 (in.Sees("USING") && !in.Sees("USING (")));
  }
  return schemas;
}

}  // namespace

bool IsOnSystemTables(const Statement& statement) {
  std::vector<std::string> schemas = SchemasOfJoinedTables(statement);
  for (const NamedObject& object : statement.objects) schemas.push_back(object.name.schema);
  return !schemas.empty() && std::ranges::all_of(schemas, IsServersOwn);
}

// With --replicate the table may have any name, but its columns stay the same.
bool IsOfTableChecksum(const Statement& statement) {
  if (statement.objects.size() != 1) return false;
  if (statement.objects.front().name == TableName{"percona", "checksums"}) return true;
  Tokens in = statement.Lex();
  const bool is_delete = in.Sees("DELETE");
  for (; !in.AtEnd(); in.Next()) {
    if (in.Sees("THIS_CNT , THIS_CRC") || in.Sees("SET CHUNK_TIME =")) return true;
    if (is_delete && in.Accept("WHERE DB =")) {
      in.Next();
      return in.Sees("AND TBL =");
    }
  }
  return false;
}

}  // namespace binrelay
