#include "apply/migrate/compare/accounts/grant.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/sql/lexer.h"

namespace binrelay {
namespace {

AccountName TakeAccountName(Tokens& tokens) {
  AccountName account{tokens.Next().text};
  if (tokens.Peek().kind == Token::Kind::kUserVariable) account.host = tokens.Next().text;
  return account;
}

// MySQL 5.7 does not quote a column's name.
std::string TakeGrantedColumn(Tokens& tokens) {
  if (tokens.Peek().kind == Token::Kind::kQuotedName) return tokens.Next().text;
  const std::size_t start = tokens.mark();
  while (!tokens.AtEnd() && !tokens.Sees(",") && !tokens.Sees(")")) tokens.Next();
  return std::string(tokens.TextSince(start));
}

void TakePrivileges(Tokens& tokens, Grant& grant) {
  do {
    const std::size_t start = tokens.mark();
    while (tokens.Peek().kind == Token::Kind::kWord && !tokens.Sees("ON")) tokens.Next();
    const std::string name = ToUpper(tokens.TextSince(start));
    if (!tokens.Accept("(")) {
      if (name != "USAGE") grant.privileges.push_back({name});
      continue;
    }
    do grant.privileges.push_back({name, TakeGrantedColumn(tokens)});
    while (tokens.Accept(","));
    tokens.Accept(")");
  } while (tokens.Accept(","));
}

void TakeGrantedObject(Tokens& tokens, Grant& grant) {
  for (const char* type : {"FUNCTION", "PROCEDURE", "PACKAGE BODY", "PACKAGE"}) {
    if (tokens.Accept(type)) grant.routine_type = type;
  }
  if (!tokens.Accept("*")) grant.object.schema = tokens.Next().text;
  tokens.Accept(".");
  if (!tokens.Accept("*")) grant.object.table = tokens.Next().text;
}

std::optional<Grant> ParseGrant(const std::string& line, const AccountName& account) {
  Tokens tokens(line, {.backslash_escapes = false}, SIZE_MAX);
  Grant grant;
  if (tokens.Accept("GRANT PROXY")) return Grant{Grant::Kind::kProxy};
  if (tokens.Accept("REVOKE")) {
    grant.kind = Grant::Kind::kPartialRevoke;
  } else if (!tokens.Accept("GRANT")) {
    return std::nullopt;
  }
  if (tokens.Peek().kind == Token::Kind::kWord) {
    TakePrivileges(tokens, grant);
    if (!tokens.Accept("ON")) return std::nullopt;
    TakeGrantedObject(tokens, grant);
  } else {
    grant.kind = Grant::Kind::kRoles;
    do grant.roles.push_back(TakeAccountName(tokens));
    while (tokens.Accept(","));
  }
  tokens.Next();
  // MariaDB also shows the grants of PUBLIC, and of the roles that a role has.
  if (tokens.Peek().kind == Token::Kind::kWord ||
      (account.host.empty() && tokens.Peek().text != account.user)) {
    return std::nullopt;
  }
  for (; !tokens.AtEnd(); tokens.Next()) {
    if (tokens.Sees("GRANT OPTION")) grant.privileges.push_back({"GRANT OPTION"});
    if (tokens.Sees("ADMIN OPTION")) grant.has_admin_option = true;
  }
  return grant;
}

}  // namespace

std::string Grant::ObjectSql() const {
  const auto part = [](const std::string& name) { return name.empty() ? "*" : QuoteName(name); };
  return fmt::format("{}{}{}.{}", routine_type, routine_type.empty() ? "" : " ",
                     part(object.schema), part(object.table));
}

std::string Grant::Sql(const AccountName& account) const {
  std::vector<std::string> names;
  bool is_grantable = false;
  for (const auto& [name, column] : privileges) {
    if (name == "GRANT OPTION" && kind == Kind::kPrivileges) {
      is_grantable = true;
    } else {
      names.push_back(column.empty() ? name : fmt::format("{} ({})", name, QuoteName(column)));
    }
  }
  const std::string what =
      fmt::format("{} ON {}", names.empty() ? "USAGE" : Join(names, ", "), ObjectSql());
  if (kind == Kind::kPartialRevoke) return fmt::format("REVOKE {} FROM {}", what, account.Sql());
  return fmt::format("GRANT {} TO {}{}", what, account.Sql(),
                     is_grantable ? " WITH GRANT OPTION" : "");
}

Result<std::vector<Grant>> ReadGrants(ServerSession& session, const AccountName& account) {
  TRY_ASSIGN(const ResultSet lines, session.Query("SHOW GRANTS FOR " + account.Sql()));
  std::vector<Grant> grants;
  for (const Row& row : lines.rows) {
    if (std::optional<Grant> grant = ParseGrant(row.front().value_or(""), account))
      grants.push_back(*std::move(grant));
  }
  return grants;
}

}  // namespace binrelay
