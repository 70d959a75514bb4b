#include "proxy/sql/answer.h"

#include <fmt/core.h>

#include "protocol/wire/server_errors.h"
#include "proxy/sql/expression.h"
#include "proxy/sql/guard.h"
#include "proxy/sql/purge.h"
#include "proxy/sql/set.h"
#include "proxy/sql/show.h"

namespace binrelay {
namespace {

using Route = Answer::Route;

constexpr std::size_t kMaxRowBytes = std::size_t{8} << 20;

std::string ColumnName(Tokens& tokens, std::size_t start, const Value& value) {
  const std::string_view text = tokens.TextSince(start);
  const bool is_literal = tokens.mark() == start + 1 && (text[0] == '\'' || text[0] == '"');
  const std::string name = is_literal ? value.text.value_or("") : std::string(text);
  if (tokens.Sees("AS") && tokens.Peek(1).kind != Token::Kind::kEnd) {
    tokens.Next();
  } else if (tokens.Sees("FROM") || tokens.Sees("LIMIT")) {
    return name;
  }
  return tokens.AcceptName().value_or(name);
}

Result<Answer> Select(Tokens& tokens, SqlContext& context) {
  // The mysql client sends this at every start, to see whether it is an error.
  if (tokens.Sees("$$")) return Status::Server(er::kSyntax, "You have an error in your SQL syntax");
  ResultSet result{.rows = {Row()}};
  std::size_t row_bytes = 0;
  do {
    const std::size_t start = tokens.mark();
    TRY_ASSIGN(const Value value, Evaluate(tokens, context));
    row_bytes += value.text ? value.text->size() : 0;
    if (row_bytes > kMaxRowBytes) return NotLocal();
    result.columns.push_back({ColumnName(tokens, start, value), value.is_integer});
    result.rows[0].push_back(value.text);
  } while (tokens.Accept(","));
  tokens.Accept("FROM DUAL");
  if (tokens.Accept("LIMIT")) {
    const auto limit = tokens.AcceptNumber();
    if (!limit) return NotLocal();
    if (*limit == 0) result.rows.clear();
  }
  return Answer{context.read_relay_state ? Route::kRelay : Route::kRelayAtFirst, std::move(result)};
}

Result<Answer> Use(Tokens& tokens, SqlContext& context) {
  const auto database = tokens.AcceptName();
  if (!database) return NotLocal();
  context.session.database = *database;
  return Answer{.route = Route::kRelayAtFirst, .session = context.session};
}

Result<Answer> Kill(Tokens& tokens, SqlContext& context) {
  if (!tokens.Accept("HARD")) tokens.Accept("SOFT");
  const bool only_query = !tokens.Accept("CONNECTION") && tokens.Accept("QUERY");
  const Result<Value> id = Evaluate(tokens, context);
  if (!id.ok() || id->ToInteger().value_or(-1) < 0 || !tokens.AtEnd()) {
    return Status::Server(er::kSyntax,
                          "binrelay accepts KILL only in the form KILL [CONNECTION | QUERY] id");
  }
  TRY(KillConnection(context.clients, context.session.user,
                     static_cast<std::uint64_t>(*id->ToInteger()), only_query));
  return Answer();
}

Result<Answer> Dispatch(Tokens& tokens, SqlContext& context) {
  if (tokens.Accept("SELECT")) return Select(tokens, context);
  if (tokens.Accept("SET")) return AnswerSet(tokens, context);
  if (tokens.Accept("SHOW")) return AnswerShow(tokens, context);
  if (tokens.Accept("USE")) return Use(tokens, context);
  // Without a source connection there is no transaction to end. Pools send these by habit.
  if (tokens.Accept("COMMIT") || tokens.Accept("ROLLBACK")) return Answer{Route::kRelayAtFirst};
  return NotLocal();
}

}  // namespace

Answer AnswerStatement(std::string_view sql, SqlContext context) {
  const SqlDialect dialect = context.session.Dialect(*context.profile);
  Tokens tokens(sql, dialect);
  if (tokens.AtEnd()) {
    return sql.empty() ? Answer{.reply = Status::Server(er::kEmptyQuery, "Query was empty")}
                       : Answer();
  }
  if (context.purge != nullptr && tokens.Accept("PURGE")) {
    const Status outcome = PurgeBinaryLogs(tokens, context);
    return outcome.ok() ? Answer() : Answer{.reply = outcome};
  }
  const bool is_kill = tokens.Accept("KILL");
  if (const Status guard = CheckForwardable(sql, dialect); !guard.ok() && !is_kill) {
    return {.reply = guard};
  }
  Result<Answer> answer = is_kill ? Kill(tokens, context) : Dispatch(tokens, context);
  if (answer.ok()) return tokens.AtEnd() ? *std::move(answer) : Answer{Route::kSource};
  const Status& error = answer.status();
  if (error.code() == Status::Code::kNotFound) return {Route::kSource};
  const bool source_may_know =
      error.server_errno() == er::kUnknownVariable && !context.read_relay_state;
  return {source_may_know ? Route::kSourceFirst : Route::kRelay, error};
}

Status KillConnection(Clients& clients, const std::string& user, std::uint64_t id,
                      bool only_if_busy) {
  Status outcome = Status::Server(er::kUnknownThread, fmt::format("Unknown thread id: {}", id));
  clients.DisconnectIf([&](const ClientInfo& client) {
    if (client.id != id) return Status::Ok();
    if (client.user != user) {
      outcome =
          Status::Server(er::kNotOwnerOfThread, fmt::format("You are not owner of thread {}", id));
      return Status::Ok();
    }
    outcome = Status::Ok();
    const bool is_idle = client.activity == ClientInfo::Activity::kIdle;
    return only_if_busy && is_idle ? Status::Ok() : Status::Io("ended by KILL");
  });
  return outcome;
}

}  // namespace binrelay
