#include "apply/migrate/compare/accounts/source_account.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kServersOwnAccounts =
    "mysql.sys mysql.session mysql.infoschema mariadb.sys debian-sys-maint rdsadmin rdsrepladmin";
constexpr std::string_view kNativePassword = "mysql_native_password";

using ColumnAndClause = std::pair<std::string_view, std::string_view>;

std::string RequirementAt(const ResultSet& users, std::size_t row) {
  constexpr auto kParts = std::to_array<ColumnAndClause>(
      {{"ssl_cipher", "CIPHER"}, {"x509_issuer", "ISSUER"}, {"x509_subject", "SUBJECT"}});
  const std::string type = users.Text(row, "ssl_type");
  if (type != "SPECIFIED")
    return type.empty() ? "" : type == "ANY" ? " REQUIRE SSL" : " REQUIRE X509";
  std::vector<std::string> parts;
  for (const auto& [column, clause] : kParts) {
    const std::string value = users.Text(row, column);
    if (!value.empty()) parts.push_back(fmt::format("{} {}", clause, Quoted(value)));
  }
  return parts.empty() ? " REQUIRE X509" : " REQUIRE " + Join(parts, " AND ");
}

std::string LimitsAt(const ResultSet& users, std::size_t row) {
  constexpr auto kLimits =
      std::to_array<ColumnAndClause>({{"max_questions", "MAX_QUERIES_PER_HOUR"},
                                      {"max_updates", "MAX_UPDATES_PER_HOUR"},
                                      {"max_connections", "MAX_CONNECTIONS_PER_HOUR"},
                                      {"max_user_connections", "MAX_USER_CONNECTIONS"}});
  std::string limits;
  for (const auto& [column, clause] : kLimits) {
    const std::uint64_t value = ParseUnsigned(users.Text(row, column)).value_or(0);
    if (value > 0) limits += fmt::format(" {} {}", clause, value);
  }
  return limits.empty() ? "" : " WITH" + limits;
}

// To MySQL a role is a locked account without a password, and expired.
SourceAccount SourceAccountAt(const ResultSet& users, std::size_t row) {
  SourceAccount account{.name = {users.Text(row, "User"), ToLower(users.Text(row, "Host"))},
                        .plugin = users.Text(row, "plugin"),
                        .secret = users.Text(row, "authentication_string"),
                        .is_locked = users.Text(row, "account_locked") == "Y",
                        .is_expired = users.Text(row, "password_expired") == "Y",
                        .requirement = RequirementAt(users, row),
                        .limits = LimitsAt(users, row)};
  if (account.plugin.empty()) account.plugin = kNativePassword;
  if (account.secret.empty()) account.secret = users.Text(row, "Password");
  account.is_role = users.Text(row, "is_role") == "Y" ||
                    (account.is_locked && account.is_expired && account.secret.empty());
  if (const std::string role = users.Text(row, "default_role"); !role.empty())
    account.default_roles.push_back({role});
  return account;
}

// Such as the row for a host name under skip_name_resolve. Nobody can log in with it.
bool IsIgnoredByServer(ServerSession& session, const AccountName& name) {
  constexpr std::uint16_t kNoSuchGrant = 1141;
  return session.Execute("SHOW GRANTS FOR " + name.Sql()).server_errno() == kNoSuchGrant;
}

// What mysql.user does not show.
Status CompleteAccount(ServerSession& session, schema::ServerVersion server,
                       SourceAccount& account) {
  if (account.is_role) return Status::Ok();
  if (server.IsMariaDb(100402)) {
    TRY_ASSIGN(const ResultSet shown, session.Query("SHOW CREATE USER " + account.name.Sql()));
    account.is_locked = Contains(shown.rows.at(0).at(0).value_or(""), " ACCOUNT LOCK");
  } else if (server.IsMySql(80000)) {
    TRY_ASSIGN(const ResultSet roles,
               session.Query(fmt::format("SELECT default_role_user AS u, default_role_host AS h "
                                         "FROM mysql.default_roles WHERE user = {} AND host = {}",
                                         Quoted(account.name.user), Quoted(account.name.host))));
    for (std::size_t row = 0; row < roles.rows.size(); ++row)
      account.default_roles.push_back({roles.Text(row, "u"), roles.Text(row, "h")});
  }
  return Status::Ok();
}

// Nothing if the target could not check its password.
std::optional<std::string> IdentificationOf(const SourceAccount& account, const DdlTraits& target,
                                            const std::set<std::string>& plugins) {
  const std::string& secret = account.secret;
  const bool has_password = Contains(account.plugin, "_password");
  if (has_password && secret.empty()) return "";
  const bool is_damaged = account.plugin == kNativePassword && !secret.starts_with('*');
  if (!plugins.contains(account.plugin) || is_damaged) return std::nullopt;
  const std::string head = fmt::format(" IDENTIFIED WITH {}", QuoteName(account.plugin));
  if (secret.empty()) return head;
  if (Printable(secret) == secret && Quoted(secret) == "'" + secret + "'")
    return head + " AS " + Quoted(secret);
  if (!target.version.IsMySql(80017)) return std::nullopt;
  return head + " AS 0x" + ToHex(secret);
}

}  // namespace

bool HasRoles(const DdlTraits& target) {
  return target.is_mariadb() || target.version.IsMySql(80000);
}

AccountName RoleOn(const DdlTraits& target, AccountName role) {
  if (target.is_mariadb() || role.host.empty()) role.host = target.is_mariadb() ? "" : "%";
  return role;
}

AccountName SourceAccount::NameOn(const DdlTraits& target) const {
  return is_role ? RoleOn(target, name) : name;
}

// An account whose password cannot be carried over must not be left open.
void SourceAccount::AddCreation(const DdlTraits& target, const std::set<std::string>& plugins,
                                SqlScript& script) const {
  const std::string account = NameOn(target).Sql();
  if (is_role) return script.push_back("CREATE ROLE IF NOT EXISTS " + account);
  std::optional<std::string> identification = IdentificationOf(*this, target, plugins);
  bool locks = is_locked;
  if (!identification) {
    const bool can_draw = target.version.IsMySql(80018) && !target.is_tidb;
    script.push_back(
        fmt::format("-- {} uses {}, which is missing or disabled on the target. So the account {}. "
                    "Set its password with ALTER USER ... IDENTIFIED BY",
                    account, plugin, can_draw ? "gets a random password" : "is locked"));
    identification = can_draw ? " IDENTIFIED BY RANDOM PASSWORD" : "";
    locks = locks || !can_draw;
  }
  script.push_back(fmt::format("CREATE USER IF NOT EXISTS {}{}{}{}{}{}", account, *identification,
                               requirement, limits, locks ? " ACCOUNT LOCK" : "",
                               is_expired ? " PASSWORD EXPIRE" : ""));
}

Result<std::vector<SourceAccount>> ReadSourceAccounts(ServerSession& session,
                                                      schema::ServerVersion server) {
  TRY_ASSIGN(const ResultSet users, session.Query("SELECT * FROM mysql.user ORDER BY User, Host"));
  std::vector<SourceAccount> accounts;
  for (std::size_t row = 0; row < users.rows.size(); ++row) {
    SourceAccount account = SourceAccountAt(users, row);
    const bool is_mariadbs_own =
        server.is_mariadb() && (account.name == AccountName{"mysql", "localhost"} ||
                                account.name == AccountName{"PUBLIC"});
    if (is_mariadbs_own || schema::IsAmong(account.name.user, kServersOwnAccounts)) continue;
    if (IsIgnoredByServer(session, account.name)) continue;
    TRY(CompleteAccount(session, server, account));
    accounts.push_back(std::move(account));
  }
  return accounts;
}

}  // namespace binrelay
