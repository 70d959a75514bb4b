#include "tests/sim/applier/sql.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/text.h"

namespace binrelay::test {
namespace {

bool StartsWithOneOf(std::string_view sql, std::string_view words) {
  return std::ranges::count(Split(words, ' '), sql.substr(0, sql.find(' '))) > 0;
}

void SetSessionVariables(SqlReader& in, ModelSession& session) {
  do {
    const std::string name = in.Name();
    in.Expect("=");
    std::string value;
    while (!in.AtEnd() && !in.Sees(",")) value += in.Next().text;
    if (name == "autocommit") session.autocommits = value == "1" || value == "ON";
    session.variables[name] = std::move(value);
  } while (in.Accept(","));
}

Status ExecuteOnSession(SqlRequest request) {
  auto& [database, session, in] = request;
  if (in.Accept("SET SESSION")) {
    SetSessionVariables(in, session);
  } else if (in.Accept("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")) {
    if (session.has_begun) return Status::Server(1568, "A transaction is in progress");
  } else if (in.Accept("USE")) {
    const std::string name = in.Name();
    if (name != "information_schema" && !database.committed().databases.contains(name))
      return Status::Server(1049, "Unknown database " + name);
    session.database = name;
  } else {
    const bool begins = in.Accept("BEGIN");
    if (!begins) in.Expect("COMMIT");
    database.Commit(session);
    session.has_begun = begins;
  }
  return in.Finish();
}

Result<ResultSet> GetLock(SqlRequest request) {
  const std::string name = request.in.Name();
  request.in.Expect(",");
  request.in.Constant();
  request.in.Expect(") AS got");
  TRY(request.in.Finish());
  TRY(request.database.TakeNamedLock(request.session, name));
  return ResultSet{{{"got"}}, {{"1"}}};
}

Result<ResultSet> Dispatch(SqlRequest request, std::string_view sql) {
  if (IsRowChange(sql) || sql.starts_with("SELECT 1 ") || sql.starts_with("SELECT * "))
    return ExecuteOnRows(request);
  if (request.in.Accept("SELECT GET_LOCK (")) return GetLock(request);
  if (StartsWithOneOf(sql, "SELECT SHOW CHECKSUM")) return QueryCatalogue(request);
  TRY(IsDdl(sql) ? ExecuteDdl(request) : ExecuteOnSession(request));
  return ResultSet();
}

}  // namespace

bool IsDdl(std::string_view sql) {
  return StartsWithOneOf(sql, "CREATE ALTER RENAME TRUNCATE DROP");
}

bool IsRowChange(std::string_view sql) {
  return StartsWithOneOf(sql, "INSERT REPLACE UPDATE DELETE");
}

Result<ResultSet> ExecuteSql(ModelDatabase& database, ModelSession& session, std::string_view sql) {
  if (IsDdl(sql)) database.Commit(session);
  SqlReader in(sql, session);
  auto before = session.changes;
  Result<ResultSet> reply = Dispatch({database, session, in}, sql);
  if (!reply.ok()) session.changes = std::move(before);
  TRY(database.EndStatement(session, reply.status()));
  return reply;
}

}  // namespace binrelay::test
