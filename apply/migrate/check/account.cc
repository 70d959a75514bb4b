#include "apply/migrate/check/account.h"

#include <fmt/format.h>

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/login/client_login.h"
#include "protocol/sql/lexer.h"
#include "protocol/wire/server_errors.h"

namespace binrelay {
namespace {

bool Covers(std::string_view schemas, const std::string& schema) {
  if (schemas.empty()) return true;
  std::string pattern;
  for (std::size_t i = 0; i < schemas.size(); ++i) {
    const char c = schemas[i];
    const bool escapes = c == '\\' && i + 1 < schemas.size();
    pattern += escapes ? schemas[++i] : c == '%' ? '*' : c == '_' ? '?' : c;
  }
  return !schema.empty() && TablePattern{{pattern, "*"}}.MatchesSchema(schema);
}

}  // namespace

Finding LoginFault(const Endpoint& server, const Status& error) {
  const std::string text = "cannot log in: " + error.ToString();
  if (error.Is(kLoginNeedsTls)) return Fault(text, {"-- Connect with ssl-mode=REQUIRED."});
  if (!error.Is(kLoginRefused)) {
    return Fault(text,
                 {"-- Check the host, the port and ssl-mode, and that the server is running."});
  }
  // A server refuses an account that must use TLS just as it does a wrong password.
  const char* const advice =
      server.ssl_mode == SslMode::kDisabled
          ? "-- If the account has REQUIRE SSL, it needs ssl-mode=REQUIRED. Check the password. If "
            "the account does not exist, create it:"
          : "-- Check the password. If the account does not exist, create it:";
  return Fault(text,
               {advice, fmt::format("CREATE USER {} IDENTIFIED BY '...'", Quoted(server.user))});
}

Result<Rights> Rights::Read(ServerSession& session) {
  Rights rights;
  TRY_ASSIGN(const ResultSet self, session.Query("SELECT CURRENT_USER() AS account"));
  const std::string account = self.Text(0, "account");
  const std::size_t at = account.rfind('@');
  rights.account_ = Quoted(account.substr(0, at)) + "@" + Quoted(account.substr(at + 1));
  TRY_ASSIGN(const ResultSet grants, session.Query("SHOW GRANTS"));
  for (const Row& row : grants.rows) rights.Add(row.front().value_or(""));
  return rights;
}

void Rights::Add(const std::string& grant) {
  Tokens tokens(grant, {.ansi_quotes = true});
  if (!tokens.Accept("GRANT")) return;
  Entry entry;
  do {
    std::vector<std::string> words;
    while (!tokens.AtEnd() && !tokens.Sees(",") && !tokens.Sees("ON"))
      words.push_back(tokens.Next().text);
    entry.rights.insert(ToUpper(Join(words, " ")));
  } while (tokens.Accept(","));
  if (!tokens.Accept("ON")) return;
  if (!tokens.Accept("*")) entry.schemas = tokens.Next().text;
  if (tokens.Accept(". *")) entries_.push_back(std::move(entry));
}

std::vector<std::string> Rights::Missing(const std::vector<std::string>& wanted,
                                         const std::string& schema) const {
  std::vector<std::string> missing = wanted;
  for (const Entry& entry : entries_) {
    if (!Covers(entry.schemas, schema)) continue;
    if (entry.rights.contains("ALL PRIVILEGES")) return {};
    std::erase_if(missing, [&](const std::string& right) { return entry.rights.contains(right); });
  }
  return missing;
}

std::string Rights::Grant(const std::vector<std::string>& rights, const std::string& schema) const {
  return fmt::format("GRANT {} ON {}.* TO {}", Join(rights, ", "),
                     schema.empty() ? "*" : QuoteName(schema), account_);
}

}  // namespace binrelay
