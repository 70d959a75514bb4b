#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/migrate/programs/account_name.h"

namespace binrelay {

// A line of SHOW GRANTS.
struct Grant {
  enum class Kind { kPrivileges, kRoles, kProxy, kPartialRevoke };
  struct Privilege {
    std::string name;
    std::string column;  // Empty for all.

    friend bool operator==(const Privilege&, const Privilege&) = default;
  };

  Kind kind = Kind::kPrivileges;
  std::vector<Privilege> privileges;  // GRANT OPTION is one of them, and USAGE is not.
  std::string routine_type;           // Such as "FUNCTION". Empty for anything else.
  TableName object;                   // A part is empty for *.
  std::vector<AccountName> roles;
  bool has_admin_option = false;

  // Such as "PROCEDURE `shop`.`pay`".
  std::string ObjectSql() const;
  // For kPrivileges and kPartialRevoke.
  std::string Sql(const AccountName& account) const;
};

// The account's own, without those that it has through roles.
Result<std::vector<Grant>> ReadGrants(ServerSession& session, const AccountName& account);

}  // namespace binrelay
