#include "proxy/sql/show.h"

#include <algorithm>

#include "proxy/chain.h"
#include "proxy/sql/binlog_tables.h"
#include "proxy/sql/expression.h"
#include "proxy/sql/replication_tables.h"
#include "proxy/sql/variables.h"

namespace binrelay {
namespace {

using Route = Answer::Route;

bool AcceptAny(Tokens& tokens, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases,
                             [&](std::string_view phrase) { return tokens.Accept(phrase); });
}

// Makes a table of names and values, and applies the LIKE or WHERE that may follow.
Result<ResultSet> FilterPairs(const std::map<std::string, std::string>& pairs, Tokens& tokens,
                              SqlContext& context) {
  const bool has_like = tokens.Accept("LIKE");
  if (has_like && tokens.Peek().kind != Token::Kind::kString) return NotLocal();
  const std::string pattern = has_like ? tokens.Next().text : "%";
  const bool has_where = !has_like && tokens.Accept("WHERE");
  const std::size_t condition = tokens.mark();
  ResultSet result{.columns = {{"Variable_name"}, {"Value"}}};
  for (const auto& [name, value] : pairs) {
    const Row row = {name, value};
    Value selected = Value::Boolean(MatchesLike(name, pattern));
    if (has_where) {
      tokens.Rewind(condition);
      const RowScope scope{result.columns, row};
      TRY_ASSIGN(selected, Evaluate(tokens, context, &scope));
    }
    if (selected.IsTrue()) result.rows.push_back(row);
  }
  return result;
}

Result<Answer> ShowVariables(Scope scope, Tokens& tokens, SqlContext& context) {
  TRY_ASSIGN(ResultSet result, FilterPairs(ListVariables(context, scope), tokens, context));
  const bool is_about_relay =
      std::ranges::all_of(result.rows, [](const Row& row) { return IsRelayVariable(*row[0]); });
  return Answer{is_about_relay ? Route::kRelay : Route::kRelayAtFirst, std::move(result)};
}

Result<Answer> ShowStatus(Tokens& tokens, SqlContext& context) {
  const std::map<std::string, std::string> own = {
      {"Ssl_cipher", context.session.tls_cipher},
      {"Ssl_version", context.session.tls_version},
      {"Threads_connected", std::to_string(context.clients.List().size())},
      {"Uptime", std::to_string((context.now - context.info.started) / std::chrono::seconds(1))}};
  TRY_ASSIGN(ResultSet result, FilterPairs(own, tokens, context));
  const bool wants_more = result.rows.empty() || result.rows.size() == own.size();
  return Answer{wants_more ? Route::kSourceFirst : Route::kRelay, std::move(result)};
}

// A client that reads the source's data needs the source's position, not the relay's older one.
Answer ShowBinlogStatus(const SqlContext& context) {
  return {.route = Route::kRelayAtFirst,
          .reply = BinlogStatus(context),
          .forward_as = std::string(context.profile->BinlogStatusStatement())};
}

Result<Answer> ShowBinlogEvents(Tokens& tokens, const SqlContext& context) {
  EventRange range;
  const auto number = [&tokens](std::uint64_t& into) {
    const auto value = tokens.AcceptNumber();
    into = value.value_or(0);
    return value.has_value();
  };
  if (tokens.Accept("IN")) range.from.file = tokens.AcceptName().value_or("");
  if (tokens.Accept("FROM") && !number(range.from.offset.value)) return NotLocal();
  if (tokens.Accept("LIMIT") && !number(range.limit)) return NotLocal();
  if (tokens.Accept("OFFSET") && !number(range.skip)) return NotLocal();
  if (tokens.Accept(",")) {
    range.skip = range.limit;
    if (!number(range.limit)) return NotLocal();
  }
  return BinlogEvents(range, context);
}

Result<Answer> ShowReplication(Tokens& tokens, const SqlContext& context) {
  if (tokens.Accept("SLAVE HOSTS")) return Answer{.reply = Replicas(context, Wording::kOld)};
  const Wording modern = context.is_mysql() ? Wording::kNew : Wording::kOld;
  if (AcceptAny(tokens, {"REPLICAS", "REPLICA HOSTS"})) {
    return Answer{.reply = Replicas(context, modern)};
  }
  const bool is_old = AcceptAny(tokens, {"SLAVE STATUS", "ALL SLAVES STATUS"});
  if (!is_old && !AcceptAny(tokens, {"REPLICA STATUS", "ALL REPLICAS STATUS"})) return NotLocal();
  if (tokens.Accept("FOR CHANNEL")) tokens.AcceptName();
  return Answer{.reply = ReplicaStatus(context, is_old ? Wording::kOld : modern)};
}

}  // namespace

Result<Answer> AnswerShow(Tokens& tokens, SqlContext& context) {
  if (tokens.Accept("GLOBAL VARIABLES")) return ShowVariables(Scope::kGlobal, tokens, context);
  if (AcceptAny(tokens, {"VARIABLES", "SESSION VARIABLES", "LOCAL VARIABLES"})) {
    return ShowVariables(Scope::kSession, tokens, context);
  }
  if (AcceptAny(tokens, {"STATUS", "GLOBAL STATUS", "SESSION STATUS", "LOCAL STATUS"})) {
    return ShowStatus(tokens, context);
  }
  if (AcceptAny(tokens, {"BINARY LOG STATUS", "MASTER STATUS", "BINLOG STATUS"})) {
    return ShowBinlogStatus(context);
  }
  if (AcceptAny(tokens, {"BINARY LOGS", "MASTER LOGS"}))
    return Answer{.reply = BinaryLogs(context)};
  if (tokens.Accept("BINLOG EVENTS")) return ShowBinlogEvents(tokens, context);
  if (tokens.Accept("BINRELAY FILES")) return Answer{.reply = ListChainFiles(*context.view)};
  if (AcceptAny(tokens, {"PROCESSLIST", "FULL PROCESSLIST"})) {
    return Answer{.reply = ProcessList(context)};
  }
  if (AcceptAny(tokens, {"WARNINGS", "ERRORS"})) {
    return Answer{Route::kRelayAtFirst, ResultSet{{{"Level"}, {"Code", true}, {"Message"}}}};
  }
  return ShowReplication(tokens, context);
}

}  // namespace binrelay
