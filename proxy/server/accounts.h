#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "protocol/login/password.h"

namespace binrelay {

struct Account {
  std::string user;
  Verifier verifier;
  // Whether statements that the relay does not answer run on the source, with the rights of the
  // relay's own account there.
  bool pass_through = false;
  bool is_admin = false;  // Whether it may purge the relay's files.
};

// Who may log in to a listener. Thread-safe.
class Accounts {
 public:
  explicit Accounts(const std::vector<Account>& accounts);

  // An unknown user gets an account that no password opens, so a login does not reveal who exists.
  Account Find(const std::string& user) const;
  // After a slow check of the password itself, lets later logins take the fast way, as MySQL does.
  void Remember(const std::string& user, std::string_view password);

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Account> accounts_;
  const Account nobody_;
};

}  // namespace binrelay
