#pragma once

#include <optional>
#include <set>
#include <string>

#include "apply/server/session.h"

namespace binrelay {

struct AccountName {
  std::string user;
  std::string host;  // Empty for a role of MariaDB.

  // From "user@host", as information_schema and CURRENT_USER() give it.
  static AccountName Parse(std::string_view text);
  std::string ToString() const { return user + "@" + host; }
  // It means the same in any sql_mode.
  std::string Sql() const;

  friend auto operator<=>(const AccountName&, const AccountName&) = default;
};

Result<AccountName> ReadCurrentAccount(ServerSession& session);
// Nothing if the session may not read mysql.user.
Result<std::optional<std::set<AccountName>>> ListAccounts(ServerSession& session);

// Whether an error says that the account lacks a privilege.
bool IsAccessDenied(const Status& error);

}  // namespace binrelay
