#include "apply/migrate/compare/accounts/accounts.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/compare/accounts/grant_translator.h"
#include "base/text.h"

namespace binrelay {
namespace {

struct MigratedAccount {
  Sides::Source* source;
  SourceAccount account;
  bool is_on_target = false;
  bool is_target_hidden = false;
};

Status SayAccountsAreHidden(ServerSession& session, const std::string& server,
                            const Transcript& transcript) {
  TRY_ASSIGN(const AccountName own, ReadCurrentAccount(session));
  transcript.Say(fmt::format(
      "binrelay's account on {} cannot see accounts. Run there: GRANT SELECT ON mysql.* TO {}",
      server, own.Sql()));
  return Status::Ok();
}

// Roles come first, since the others are granted them. If the target hides its accounts, all but
// binrelay's own count as missing.
Result<std::vector<MigratedAccount>> ReadMigratedAccounts(Sides& sides,
                                                          const Transcript& transcript) {
  ServerSession& target = sides.target().control();
  TRY_ASSIGN(std::optional<std::set<AccountName>> present, ListAccounts(target));
  const bool is_hidden = !present;
  if (is_hidden) {
    TRY(SayAccountsAreHidden(target, "the target", transcript));
    TRY_ASSIGN(const AccountName own, ReadCurrentAccount(target));
    present = {own};
  }
  const DdlTraits& traits = sides.target().dialect().ddl_traits();
  std::vector<MigratedAccount> all;
  std::set<AccountName> seen;
  for (Sides::Source& source : sides.sources()) {
    const auto accounts = ReadSourceAccounts(source.reader.session(), source.version());
    if (IsAccessDenied(accounts.status())) {
      TRY(SayAccountsAreHidden(source.reader.session(), "the source " + source.name, transcript));
      continue;
    }
    TRY(accounts.status());
    for (const SourceAccount& account : *accounts) {
      const AccountName name = account.NameOn(traits);
      if ((!account.is_role || HasRoles(traits)) && seen.insert(name).second)
        all.push_back({&source, account, present->contains(name), is_hidden});
    }
  }
  std::ranges::sort(all, {}, [](const MigratedAccount& each) {
    return std::pair(!each.account.is_role, each.account.name);
  });
  return all;
}

Result<std::set<std::string>> ReadLoginPlugins(Target& target) {
  if (target.dialect().ddl_traits().is_tidb)
    return std::set<std::string>{"mysql_native_password", "caching_sha2_password", "auth_socket"};
  TRY_ASSIGN(const ResultSet rows, target.control().Query("SHOW PLUGINS"));
  std::set<std::string> plugins;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    if (rows.Text(row, "Status") == "ACTIVE") plugins.insert(rows.Text(row, "Name"));
  }
  return plugins;
}

void AddDefaultRoles(const SourceAccount& account, const DdlTraits& target, SqlScript& script) {
  if (account.default_roles.empty() || !HasRoles(target)) return;
  std::vector<std::string> roles;
  roles.reserve(account.default_roles.size());
  for (const AccountName& role : account.default_roles) roles.push_back(RoleOn(target, role).Sql());
  if (target.is_mariadb() && roles.size() > 1) {
    script.push_back("-- MariaDB has only one default role for an account");
    roles.resize(1);
  }
  script.push_back(fmt::format("SET DEFAULT ROLE {} {} {}", Join(roles, ", "),
                               target.is_mariadb() ? "FOR" : "TO", account.name.Sql()));
}

Result<SqlScript> MakeAccountScript(Target& target, const std::vector<MigratedAccount>& accounts) {
  const DdlTraits& traits = target.dialect().ddl_traits();
  TRY_ASSIGN(const std::set<std::string> plugins, ReadLoginPlugins(target));
  TRY_ASSIGN(const GrantTranslator translator, GrantTranslator::Read(target));
  SqlScript script;
  for (const MigratedAccount& each : accounts) {
    if (!each.is_on_target) each.account.AddCreation(traits, plugins, script);
  }
  for (const auto& [source, account, is_on_target, is_target_hidden] : accounts) {
    const AccountName name = account.NameOn(traits);
    TRY_ASSIGN(const std::vector<Grant> grants, ReadGrants(source->reader.session(), account.name));
    TRY_ASSIGN(const std::vector<Grant> held,
               is_on_target ? ReadGrants(target.control(), name) : std::vector<Grant>());
    TRY(translator.Translate(name, grants, held, source->rules, script));
    if (!is_on_target) AddDefaultRoles(account, traits, script);
  }
  return script;
}

}  // namespace

Result<bool> ListMissingAccounts(Sides& sides, const Transcript& transcript) {
  TRY_ASSIGN(const std::vector<MigratedAccount> accounts, ReadMigratedAccounts(sides, transcript));
  for (const auto& [source, account, is_on_target, is_target_hidden] : accounts) {
    if (is_on_target) continue;
    transcript.Say(fmt::format("the target {} the {} {}", is_target_hidden ? "may lack" : "lacks",
                               account.is_role ? "role" : "account", account.name.Sql()));
  }
  return !std::ranges::all_of(accounts, &MigratedAccount::is_on_target);
}

// The way back must be printed even if this cannot be.
Status PrintAccountStatements(Sides& sides, const Transcript& transcript) {
  const auto accounts = ReadMigratedAccounts(sides, transcript);
  const Result<SqlScript> script =
      accounts.ok() ? MakeAccountScript(sides.target(), *accounts) : accounts.status();
  if (script.status().code() == Status::Code::kServer) {
    transcript.Say("cannot tell which accounts the target lacks: " + script.status().ToString());
    return Status::Ok();
  }
  TRY(script.status());
  if (!script->empty())
    transcript.Say("to create the accounts and their grants, run on the target:");
  for (const std::string& line : *script)
    line.starts_with("-- ") ? transcript.SqlComment(line.substr(3)) : transcript.Sql(line);
  return Status::Ok();
}

}  // namespace binrelay
