#pragma once

#include <set>
#include <string>
#include <vector>

#include "apply/dialect/plan/traits.h"
#include "apply/migrate/programs/account_name.h"

namespace binrelay {

// Lines for a client: statements without their semicolon, and comments that start with "-- ".
using SqlScript = std::vector<std::string>;

// An account or a role, without its grants.
struct SourceAccount {
  AccountName name;
  std::string plugin;
  std::string secret;  // The hash of its password.
  bool is_role = false;
  bool is_locked = false;
  bool is_expired = false;
  std::string requirement;  // Such as " REQUIRE SSL".
  std::string limits;       // Such as " WITH MAX_USER_CONNECTIONS 9".
  std::vector<AccountName> default_roles;

  // Under which the target would list it.
  AccountName NameOn(const DdlTraits& target) const;
  // `plugins` are those with which the target can check a password.
  void AddCreation(const DdlTraits& target, const std::set<std::string>& plugins,
                   SqlScript& script) const;
};

// All but the server's own. Fails with the server's error if the session may not read them.
Result<std::vector<SourceAccount>> ReadSourceAccounts(ServerSession& session,
                                                      schema::ServerVersion server);

bool HasRoles(const DdlTraits& target);
// MariaDB's roles have no host.
AccountName RoleOn(const DdlTraits& target, AccountName role);

}  // namespace binrelay
