#include "proxy/sql/set.h"

#include <fmt/core.h>

#include "base/text.h"
#include "protocol/wire/server_errors.h"
#include "proxy/sql/character_sets.h"
#include "proxy/sql/expression.h"
#include "proxy/sql/variables.h"

namespace binrelay {
namespace {

constexpr std::size_t kMaxVariableBytes = std::size_t{4} << 20;

Status SetCharacterSet(Tokens& tokens, SqlContext& context) {
  const SourceProfile& profile = *context.profile;
  const auto name = tokens.Accept("DEFAULT") ? std::string(profile.Get("character_set_client"))
                                             : tokens.AcceptName();
  const auto collation = tokens.Accept("COLLATE") ? tokens.AcceptName() : "";
  if (!name || !collation) return NotLocal();
  UseCharacterSet(*name, *collation, profile, context.session);
  return Status::Ok();
}

// Servers know these under an old name, a new one, or both.
void SetTransactionVariable(SqlContext& context, const std::string& suffix,
                            std::string_view value) {
  for (const std::string& name : {"transaction_" + suffix, "tx_" + suffix}) {
    if (context.profile->variables.contains(name)) context.session.system_variables[name] = value;
  }
}

Status SetTransaction(Tokens& tokens, SqlContext& context) {
  do {
    const bool read_only = tokens.Accept("READ ONLY");
    if (read_only || tokens.Accept("READ WRITE")) {
      SetTransactionVariable(context, "read_only", read_only ? "ON" : "OFF");
      continue;
    }
    if (!tokens.Accept("ISOLATION LEVEL")) return NotLocal();
    std::string level = ToUpper(tokens.Next().text);
    if (level != "SERIALIZABLE") level += "-" + ToUpper(tokens.Next().text);
    SetTransactionVariable(context, "isolation", level);
  } while (tokens.Accept(","));
  return Status::Ok();
}

// A system variable also takes a bare word, such as ON or utf8mb4, for its value.
Result<Value> SystemValue(Tokens& tokens, SqlContext& context) {
  const std::size_t start = tokens.mark();
  Result<Value> value = Evaluate(tokens, context);
  if (value.ok() || tokens.mark() != start + 1) return value;
  tokens.Rewind(start);
  if (auto word = tokens.AcceptName()) return Value{std::move(word)};
  return value;
}

Status SetSystemVariable(const std::string& name, Tokens& tokens, SqlContext& context) {
  if (IsRelayVariable(name)) return NotLocal();
  const std::optional<std::string> current = FindVariable(context, {Scope::kSession, name});
  if (!current) {
    return Status::Server(er::kUnknownVariable, fmt::format("Unknown system variable '{}'", name));
  }
  if (tokens.Accept("DEFAULT")) {
    context.session.system_variables.erase(name);
    return Status::Ok();
  }
  TRY_ASSIGN(const Value value, SystemValue(tokens, context));
  std::string text = value.text.value_or("");
  if (*current == "ON" || *current == "OFF") {
    text = value.is_integer ? (value.IsTrue() ? "ON" : "OFF") : ToUpper(text);
  }
  context.session.system_variables[name] = std::move(text);
  return Status::Ok();
}

Status Assign(Tokens& tokens, SqlContext& context) {
  if (tokens.Accept("NAMES") || tokens.Accept("CHARACTER SET") || tokens.Accept("CHARSET")) {
    return SetCharacterSet(tokens, context);
  }
  const bool is_session = tokens.Accept("SESSION") || tokens.Accept("LOCAL");
  if (is_session && tokens.Accept("TRANSACTION")) return SetTransaction(tokens, context);
  const Token& target = tokens.Next();
  if (!tokens.Accept("=") && !tokens.Accept(":=")) return NotLocal();
  if (target.kind == Token::Kind::kUserVariable) {
    TRY_ASSIGN(Value value, Evaluate(tokens, context));
    context.session.user_variables[target.text] = std::move(value);
    return Status::Ok();
  }
  return SetSystemVariable(VariableName::Parse(ToLower(target.text)).name, tokens, context);
}

Status CheckSize(const SqlSession& session) {
  constexpr std::size_t kOverhead = 128;
  std::size_t bytes = 0;
  for (const auto& [name, value] : session.user_variables) {
    bytes += kOverhead + name.size() + (value.text ? value.text->size() : 0);
  }
  for (const auto& [name, value] : session.system_variables) bytes += value.size();
  if (bytes <= kMaxVariableBytes) return Status::Ok();
  return Status::Server(er::kLimitReached, "A connection's variables may hold at most 4 MiB");
}

}  // namespace

Result<Answer> AnswerSet(Tokens& tokens, SqlContext& context) {
  do {
    TRY(Assign(tokens, context));
    TRY(CheckSize(context.session));
  } while (tokens.Accept(","));
  return Answer{
      .route = Answer::Route::kRelayAtFirst, .session = context.session, .is_setting = true};
}

}  // namespace binrelay
